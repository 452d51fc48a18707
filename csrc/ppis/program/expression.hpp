// A Perl-compatible regular expression, whose first group is a line's id.
#pragma once

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <array>
#include <memory>
#include <stdexcept>
#include <string>

#include "harness/programs/wire.hpp"
#include "spbench/errors.hpp"

namespace spb::ppis::program {

class LineExpression final : public detail::IdFinder {
 public:
  LineExpression(const std::string& flag, const std::string& pattern) {
    int error = 0;
    PCRE2_SIZE offset = 0;
    code_.reset(pcre2_compile(bytes(pattern), pattern.size(), 0, &error, &offset, nullptr));
    if (!code_) throw InputError(flag + " " + pattern + ": " + message_of(error) + ".");
    pcre2_jit_compile(code_.get(), PCRE2_JIT_COMPLETE);  // Without this, matching is only slower.
    data_.reset(pcre2_match_data_create_from_pattern(code_.get(), nullptr));
  }

  bool matches(std::string_view line) {
    const int found =
        pcre2_match(code_.get(), bytes(line), line.size(), 0, 0, data_.get(), nullptr);
    if (found < 0 && found != PCRE2_ERROR_NOMATCH) {
      throw InputError("the expression cannot be matched against " + detail::quoted_start(line) +
                       ": " + message_of(found) + ". Write a simpler one.");
    }
    return found > 0;
  }

  [[nodiscard]] bool has_group() const { return pcre2_get_ovector_count(data_.get()) > 1; }

  /// The expression must have a group.
  std::optional<std::string_view> find(std::string_view line) override {
    const PCRE2_SIZE* bounds = pcre2_get_ovector_pointer(data_.get());
    if (!matches(line) || bounds[2] == PCRE2_UNSET) return std::nullopt;
    return line.substr(bounds[2], bounds[3] - bounds[2]);
  }

 private:
  static PCRE2_SPTR bytes(std::string_view text) {
    return reinterpret_cast<PCRE2_SPTR>(std::to_address(text.begin()));
  }
  static std::string message_of(int error) {
    std::array<PCRE2_UCHAR, 256> text{};
    pcre2_get_error_message(error, text.data(), text.size());
    return reinterpret_cast<const char*>(text.data());
  }

  std::unique_ptr<pcre2_code, void (*)(pcre2_code*)> code_{nullptr, &pcre2_code_free};
  std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> data_{nullptr,
                                                                       &pcre2_match_data_free};
};

}  // namespace spb::ppis::program
