// How far windows can be closed at once, so that their results take bounded memory.
#pragma once

#include <algorithm>
#include <cstddef>

#include "spbench/params.hpp"
#include "spbench/windows.hpp"

namespace spb {

/// Returns the number of results that an engine should make before it writes them.
inline std::size_t results_at_once(const Params& params) {
  constexpr std::size_t kUsual = 65'536;
  if (!params.has("results_at_once")) return kUsual;
  return static_cast<std::size_t>(params.integer("results_at_once"));
}

/// The open windows of one or more stages. Each slide closes at most one window for each key.
struct OpenWindows {
  std::size_t keys = 0;
  Time first_end = kEndOfTime;  ///< No open window ends before this.

  void add(const OpenWindows& more) noexcept {
    keys += more.keys;
    first_end = std::min(first_end, more.first_end);
  }

  /// Returns the next watermark on the way to `target`. It closes about `most_results` windows at
  /// most, or one for each key if that is more.
  [[nodiscard]] Time step_towards(Time target, Time slide,
                                  std::size_t most_results) const noexcept {
    if (first_end > target || keys == 0) return target;
    const auto slides = static_cast<Time>(std::max<std::size_t>(most_results / keys, 1));
    if (slides > (std::min(target, kMaxTime + Windows::kLongest) / slide) - (first_end / slide) + 1)
      return target;
    const Time step = first_end + ((slides - 1) * slide);
    return step + slide > target ? target : step;
  }
};

}  // namespace spb
