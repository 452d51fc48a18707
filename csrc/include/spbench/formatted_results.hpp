// Results that have been made ready for a query's sink, so that the sink has little left to do.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "spbench/detail/call_stamp.hpp"
#include "spbench/windows.hpp"

namespace spb {

struct FormattedResults {
  struct Window {
    Time end;
    std::uint64_t results;
  };

  void clear() noexcept {
    lines.clear();
    digest = 0;
    windows.clear();
  }

  std::string lines;  ///< This is empty if the output is not kept.
  std::uint64_t digest = 0;
  std::vector<Window> windows;
  detail::CallPath path;  ///< Only the harness uses this.
};

}  // namespace spb
