// A regular expression over lines of bytes, compiled by PCRE2.
#pragma once

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "spbench/errors.hpp"

namespace spb::apps::grep {

/// Several threads may use one Expression at once.
class Expression {
 public:
  /// Throws InputError if the pattern does not compile.
  explicit Expression(const std::string& pattern) : searches_at_once_(holds_among_lines(pattern)) {
    int error = 0;
    PCRE2_SIZE place = 0;
    code_.reset(pcre2_compile(bytes(pattern), pattern.size(), PCRE2_MULTILINE | PCRE2_NEVER_UTF,
                              &error, &place, nullptr),
                pcre2_code_free);
    if (!code_)
      throw InputError("-param pattern=" + pattern + ": " + message(error) + ", at character " +
                       std::to_string(place + 1) + ".");
    compiled_ = pcre2_jit_compile(code_.get(), PCRE2_JIT_COMPLETE) == 0;
  }

  /// Calls `use` with the matches that `grep -oP` prints: those that lie within a line, are not
  /// empty and do not overlap. If the pattern allows it, all lines are searched at once, and only a
  /// line with a candidate is then searched by itself.
  template <class Use>
  void for_each_match(std::string_view lines, Use use) const {
    while (!lines.empty()) {
      const auto candidate = searches_at_once_ ? find(lines, 0, PCRE2_NOTEMPTY) : lines;
      if (!candidate) return;
      const auto at = static_cast<std::size_t>(candidate->data() - lines.data());
      const std::size_t start = at == 0 ? 0 : lines.rfind('\n', at - 1) + 1;
      const std::size_t end = std::min(lines.find('\n', at), lines.size());
      const std::string_view line = lines.substr(start, end - start);
      for (std::size_t from = 0; const auto match = find(line, from, 0);) {
        if (!match->empty()) use(*match);
        from = static_cast<std::size_t>(match->data() - line.data()) +
               std::max<std::size_t>(match->size(), 1);
      }
      lines.remove_prefix(std::min(end + 1, lines.size()));
    }
  }

 private:
  struct Scratch {
    Scratch() { pcre2_jit_stack_assign(context.get(), nullptr, stack.get()); }
    std::unique_ptr<pcre2_match_data, void (*)(pcre2_match_data*)> data{
        pcre2_match_data_create(1, nullptr), pcre2_match_data_free};
    std::unique_ptr<pcre2_jit_stack, void (*)(pcre2_jit_stack*)> stack{
        pcre2_jit_stack_create(32'768, 64'000'000, nullptr), pcre2_jit_stack_free};
    std::unique_ptr<pcre2_match_context, void (*)(pcre2_match_context*)> context{
        pcre2_match_context_create(nullptr), pcre2_match_context_free};
  };

  /// Returns whether every match within a line is also a match in a longer text around that line.
  /// That may fail with an anchor to the text's ends, a look-around, a verb, or anything that does
  /// not backtrack.
  static bool holds_among_lines(std::string_view pattern) {
    constexpr std::array kMarks{"\\A", "\\z", "\\Z", "\\G", "\\K", "\\R",
                                "\\X", "(*",  "*+",  "++",  "?+",  "}+"};
    for (std::size_t at = pattern.find("(?"); at != std::string_view::npos;
         at = pattern.find("(?", at + 1)) {
      const std::string_view rest = pattern.substr(at + 2);
      if (!rest.starts_with(':') && !rest.starts_with("i)")) return false;
    }
    return std::ranges::none_of(
        kMarks, [&](const char* mark) { return pattern.find(mark) != std::string_view::npos; });
  }
  static PCRE2_SPTR bytes(std::string_view text) {
    return reinterpret_cast<PCRE2_SPTR>(text.data());
  }
  static std::string message(int error) {
    std::array<PCRE2_UCHAR, 200> text{};
    pcre2_get_error_message(error, text.data(), text.size());
    return reinterpret_cast<const char*>(text.data());
  }

  [[nodiscard]] std::optional<std::string_view> find(std::string_view text, std::size_t from,
                                                     std::uint32_t options) const {
    if (from >= text.size()) return std::nullopt;
    thread_local const Scratch scratch;
    const int status = (compiled_ ? pcre2_jit_match : pcre2_match)(
        code_.get(), bytes(text), text.size(), from, options, scratch.data.get(),
        scratch.context.get());
    if (status == PCRE2_ERROR_NOMATCH) return std::nullopt;
    if (status < 0)
      throw InputError("-param pattern is too costly on this text: " + message(status) + ".");
    const PCRE2_SIZE* bounds = pcre2_get_ovector_pointer(scratch.data.get());
    return text.substr(bounds[0], bounds[1] - bounds[0]);
  }

  bool searches_at_once_;
  std::shared_ptr<pcre2_code> code_;
  bool compiled_ = false;  // The JIT has compiled the pattern to machine code.
};

}  // namespace spb::apps::grep
