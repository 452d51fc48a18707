// How items arrive, for a stream and for a Pacer.
#pragma once

#include <cstdint>
#include <vector>

namespace spb {

enum class Arrival : std::uint8_t {
  fixed,    ///< Item n is due when the rate's integral reaches n.
  poisson,  ///< A Poisson process of that rate.
  closed,   ///< Each delay counts from the item before, so lost time is never made up.
};

enum class Shape : std::uint8_t {
  wave,        ///< A sine that starts at the midpoint, rising.
  binary,      ///< `min` for the first half of each period, then `max`.
  increasing,  ///< A line from `min` to `max` over one period, then `max`.
  decreasing,  ///< A line from `max` to `min` over one period, then `min`.
  spike,       ///< `min`, rising in a line to `max` over the last `spike_percent` of each period.
  /// Starts at the midpoint and takes 100 seeded steps in each period, turning back at `min` and
  /// `max`. The walk repeats after 200 periods.
  random_walk,
  /// Follows `values`, scaled so that the least is `min`, the greatest is `max`, and all of them
  /// together take one period.
  table,
};

/// A frequency or a batch size that varies in time.
struct TimePattern {
  Shape shape = Shape::wave;
  double period_s = 1;
  double min = 0;
  double max = 0;
  double spike_percent = 10;
  std::uint64_t seed = 0;  ///< The seed of a random walk.
  // NOLINTBEGIN(readability-redundant-member-init): so that an initializer may leave them out
  /// The values of a table. Each value holds until the next one's time, and the last holds for as
  /// long as the one before it.
  std::vector<double> values{};
  std::vector<double> times{};  ///< The values' times, in any unit. Leave it empty for equal gaps.
  // NOLINTEND(readability-redundant-member-init)

  bool operator==(const TimePattern&) const = default;
};

}  // namespace spb
