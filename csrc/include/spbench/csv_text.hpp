// Appends text to a line of a CSV file as one field, in quotes if the text needs them.
#pragma once

#include <charconv>
#include <memory>
#include <string>
#include <string_view>

#include "spbench/detail/byte_masks.hpp"

namespace spb {

inline bool needs_quotes(std::string_view text) noexcept {
  return detail::has_any_of<',', '"', '\r', '\n'>(text);
}

/// Whether a spreadsheet would take the text for a formula. A number is none. Text that has
/// apostrophes before a formula counts as one, so that the apostrophe which is added can be
/// removed.
inline bool is_like_formula(std::string_view text) noexcept {
  if (text.empty() || text.front() > '@') return false;
  const std::size_t at = text.find_first_not_of(" \t\n\f\r", text.find_first_not_of('\''));
  if (at == std::string_view::npos) return false;
  if (text[at] != '+' && text[at] != '-') return text[at] == '=' || text[at] == '@';
  if (at != 0 || text.size() == 1 || text[1] == '-' || text[1] > '9') return true;
  double number = 0;
  const char* const end = std::to_address(text.end());
  return std::from_chars(&text[1], end, number).ptr != end;
}

/// Appends the text exactly, for a program to read.
inline void append_exact_csv_text(std::string& line, std::string_view text) {
  if (!needs_quotes(text)) {
    line += text;
    return;
  }
  line += '"';
  for (const char each : text) line.append(each == '"' ? 2 : 1, each);
  line += '"';
}

/// Text like a formula gets an apostrophe before it, so that it stays text in a spreadsheet.
inline void append_csv_text(std::string& line, std::string_view text) {
  append_exact_csv_text(line, is_like_formula(text) ? std::string(1, '\'').append(text) : text);
}

}  // namespace spb
