// A digest of a query's result lines that any engine can reproduce.
#pragma once

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>

#include "spbench/detail/byte_masks.hpp"
#include "spbench/digest.hpp"

namespace spb::detail {

/// It depends neither on the order of the lines, nor on needless quotes, nor on how a number with a
/// fraction is written. Such a number counts with 12 significant digits, so 2.50 equals 2.5e0, and
/// 3.0 equals 3.
class ResultDigest {
 public:
  void add(std::string_view line) {
    plain_.clear();
    std::size_t start = 0;
    bool quoted = false;
    std::size_t at = 0;
    for (const std::size_t quote = line.find('"');;) {  // Fields before any quote are taken whole.
      const std::size_t end = std::min({line.find(',', at), quote, line.size()});
      plain_.append(line.substr(at, end - at));
      at = end;
      if (end == line.size() || end == quote) break;
      start = end_field(start);
      ++at;
    }
    for (; at < line.size(); ++at) {
      if (line[at] == '"' && !(quoted && line.substr(at + 1).starts_with('"'))) {
        quoted = !quoted;
      } else if (line[at] == ',' && !quoted) {
        start = end_field(start);
      } else {
        plain_ += line[at];
        at += line[at] == '"' ? 1U : 0U;
      }
    }
    end_field(start);
    value_ += mix(Digest::of(plain_));
  }

  [[nodiscard]] std::uint64_t value() const noexcept { return value_; }

 private:
  /// Ends the field that began at `start` in `plain_`. Returns where the next one begins.
  std::size_t end_field(std::size_t start) {
    const std::string_view field = std::string_view(plain_).substr(start);
    const char* const end = std::to_address(field.end());
    double number = 0;
    if (!field.empty() && field.front() <= '9' && has_any_of<'.', 'e', 'E'>(field) &&
        std::from_chars(std::to_address(field.begin()), end, number).ptr == end) {
      std::array<char, 40> text{};
      const bool is_whole = std::abs(number) <= 0x1p53 && number == std::trunc(number);
      const auto written = std::to_chars(text.begin(), text.end(), number + 0.0,
                                         std::chars_format::general, is_whole ? 17 : 12);
      plain_.resize(start);
      plain_.append(text.data(), written.ptr);
    }
    plain_ += '\n';
    return plain_.size();
  }

  std::string plain_;
  std::uint64_t value_ = 0;
};

}  // namespace spb::detail
