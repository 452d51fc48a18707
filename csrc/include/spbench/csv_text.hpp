// Appends text to a line of a CSV file as one field, in quotes if the text needs them.
#pragma once

#include <string>
#include <string_view>

namespace spb {

inline void append_csv_text(std::string& line, std::string_view text) {
  if (text.find_first_of(",\"\r\n") == std::string_view::npos) {
    line += text;
    return;
  }
  line += '"';
  for (const char each : text) line.append(each == '"' ? 2 : 1, each);
  line += '"';
}

}  // namespace spb
