// Appends text to a line of a CSV file as one field, in quotes if the text needs them.
#pragma once

#include <string>
#include <string_view>

#include "spbench/detail/byte_masks.hpp"

namespace spb {

inline bool needs_quotes(std::string_view text) noexcept {
  return detail::has_any_of<',', '"', '\r', '\n'>(text);
}

inline void append_csv_text(std::string& line, std::string_view text) {
  if (!needs_quotes(text)) {
    line += text;
    return;
  }
  line += '"';
  for (const char each : text) line.append(each == '"' ? 2 : 1, each);
  line += '"';
}

}  // namespace spb
