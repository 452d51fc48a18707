// Text as a field of a CSV file.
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
