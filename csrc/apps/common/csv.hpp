// Lines of a CSV file, the same in every locale.
#pragma once

#include <array>
#include <charconv>
#include <concepts>
#include <string>
#include <string_view>

namespace spb::apps {

inline void append_field(std::string& line, std::string_view text) {
  if (text.find_first_of(",\"\r\n") == std::string_view::npos) {
    line += text;
    return;
  }
  line += '"';
  for (const char each : text) line.append(each == '"' ? 2 : 1, each);
  line += '"';
}

inline void append_field(std::string& line, std::integral auto number) {
  line += std::to_string(number);
}

/// To six significant digits.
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
