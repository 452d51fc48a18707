// Which records belong to which window.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>

#include "spbench/errors.hpp"
#include "spbench/params.hpp"

namespace spb {

/// Event time in milliseconds or, for count windows, a position among a key's records.
using Time = std::int64_t;

inline constexpr Time kStartOfTime = std::numeric_limits<Time>::min();
inline constexpr Time kEndOfTime = std::numeric_limits<Time>::max();
/// A record's time lies within this distance of 0, so that no window's bounds overflow.
inline constexpr Time kMaxTime = std::uint64_t{1} << 62U;
inline constexpr Time kMostTime = kMaxTime;  ///< The name in the first release.

/// Returns the watermark after a record with the time `latest`. Any later record with a time before
/// the watermark is late.
constexpr Time watermark_of(Time latest, Time lateness) noexcept {
  return latest == kEndOfTime ? latest : std::max(latest, -kMaxTime) - lateness;
}

/// The windows are `[k * slide, k * slide + window)`. Time windows exist for every integer k, and
/// count windows for every k from 0.
struct Windows {
  static constexpr Time kLongest = 100'000'000'000'000;
  static constexpr Time kMaxSlidesPerWindow = 100'000;
  static constexpr Time kMostSlidesInAWindow = kMaxSlidesPerWindow;  ///< The first release's name.

  Time window = 1000;
  Time slide = window;
  bool by_count = false;
  /// A record is dropped if its time is more than this below the largest time before it.
  Time lateness = 0;

  /// Returns windows of one millisecond. Their lateness is the parameter `lateness`, plus
  /// `early_ms` if `early` is above 0.
  static Windows of_records(const Params& params) {
    const bool early = params.has("early") && params.number("early") > 0;
    const Time lateness = params.has("lateness") ? params.integer("lateness") : 0;
    return {.window = 1, .lateness = lateness + (early ? params.integer("early_ms") : 0)};
  }
  /// Returns the windows of the parameters `window`, `slide` and `unit`, with the lateness of
  /// of_records().
  static Windows of(const Params& params) {
    return {.window = params.integer("window"),
            .slide = params.integer(params.has("slide") ? "slide" : "window"),
            .by_count = params.text("unit") == "items",
            .lateness = of_records(params).lateness};
  }

  /// Throws InputError if a member is out of range.
  void check() const {
    if (window < 1 || slide < 1 || window > kLongest || slide > kLongest) {
      throw InputError("a window and its slide must be from 1 to 10^14");
    }
    if (lateness < 0 || lateness > 2 * kLongest)
      throw InputError("lateness must be from 0 to 10^14");
    if ((window - 1) / slide >= kMaxSlidesPerWindow) {
      throw InputError("a window may be at most " + std::to_string(kMaxSlidesPerWindow) +
                       " slides long");
    }
  }
};

/// Returns the remainder from 0 up to `divisor`, also for a negative value. `divisor` must be above
/// 0.
constexpr Time floor_mod(Time value, Time divisor) noexcept {
  const Time rest = value % divisor;
  return rest < 0 ? rest + divisor : rest;
}

/// The windows that one worker computes: all of a query's, or every n-th of them.
class Grid {
 public:
  explicit Grid(const Windows& windows) noexcept
      : window_(windows.window), slide_(windows.slide), by_count_(windows.by_count) {}

  [[nodiscard]] Time window() const noexcept { return window_; }
  [[nodiscard]] Time slide() const noexcept { return slide_; }
  [[nodiscard]] bool by_count() const noexcept { return by_count_; }

  /// Returns the windows of one worker of a farm. The farm may be nested in one other farm. Window
  /// i of a key goes to worker (first_worker() + i) mod `degree`, as in equation 1 of the WindFlow
  /// paper.
  [[nodiscard]] Grid share(Time worker, Time degree) const {
    Grid part = *this;
    part.shares_.at(part.depth_++) = {.slide = slide_, .worker = worker, .degree = degree};
    part.slide_ *= degree;
    return part;
  }
  [[nodiscard]] Time first_worker(std::uint64_t hash, Time degree) const noexcept {
    return rotation(hash, depth_, degree);
  }
  /// Returns a grid with another length and slide, which has a window starting wherever one of this
  /// grid's does.
  [[nodiscard]] Grid with(Time window, Time slide) const noexcept {
    Grid other = *this;
    other.window_ = window;
    other.slide_ = slide;
    return other;
  }

  /// Returns where a key's window 0 starts, which is less than the slide.
  [[nodiscard]] Time offset(std::uint64_t hash) const noexcept {
    Time sum = 0;
    for (std::size_t depth = 0; depth < depth_; ++depth) {
      const Share& each = shares_[depth];
      const Time turn = each.worker - rotation(hash, depth, each.degree);
      sum = (sum < each.slide ? sum : sum % each.slide) +
            (each.slide * (turn < 0 ? turn + each.degree : turn));
    }
    return sum < slide_ ? sum : sum % slide_;
  }
  /// Returns the start of the first window that ends after `at`. That start is after `at` if `at`
  /// lies in no window.
  [[nodiscard]] Time first_start(Time at, Time offset) const noexcept {
    const Time least = at - window_ + 1;
    return by_count_ && least <= offset ? offset : least + floor_mod(offset - least, slide_);
  }

 private:
  struct Share {
    Time slide = 0;
    Time worker = 0;
    Time degree = 1;
  };
  /// Each depth uses different bits of the hash. It avoids the lowest bits, which a table uses, and
  /// the highest, which a key farm uses.
  static Time rotation(std::uint64_t hash, std::size_t depth, Time degree) noexcept {
    return static_cast<Time>(
        (((hash >> (16 + (16 * depth))) & 0xFFFFU) * static_cast<std::uint64_t>(degree)) >> 16U);
  }

  Time window_;
  Time slide_;
  bool by_count_;
  std::size_t depth_ = 0;
  std::array<Share, 2> shares_{};
};

}  // namespace spb
