// The repository's own library, which knows nothing of spbench.
#pragma once

#include <charconv>
#include <string_view>

namespace logs {

/// Returns the status that ends a line such as "GET /index.html 200", or 0 if it has none.
inline int status_of(std::string_view line) {
  const std::string_view last = line.substr(line.rfind(' ') + 1);
  int status = 0;
  std::from_chars(last.data(), last.data() + last.size(), status);
  return status;
}

}  // namespace logs
