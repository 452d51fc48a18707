// Lines of a CSV file, the same in every locale.
#pragma once

#include <array>
#include <charconv>
#include <concepts>
#include <string>
#include <string_view>

#include "spbench/csv_text.hpp"

namespace spb::apps {

inline void append_field(std::string& line, std::string_view text) { append_csv_text(line, text); }

/// Text that is written as it is, even if a spreadsheet would take it for a formula.
struct ExactText {
  std::string_view text;
};
inline void append_field(std::string& line, ExactText field) {
  append_exact_csv_text(line, field.text);
}

inline void append_field(std::string& line, std::integral auto number) {
  line += std::to_string(number);
}

/// Appends the number with six significant digits.
inline void append_field(std::string& line, std::floating_point auto number) {
  std::array<char, 32> text{};
  line.append(text.data(),
              std::to_chars(text.begin(), text.end(), number, std::chars_format::general, 6).ptr);
}

void append_row(std::string& table, const auto&... fields) {
  ((append_field(table, fields), table += ','), ...);
  table.back() = '\n';
}

}  // namespace spb::apps
