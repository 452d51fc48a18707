// A fixed-size histogram of durations, from a nanosecond to centuries.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "spbench/detail/units.hpp"

namespace spb::detail {

/// Count, sum, minimum and maximum are exact. Values below 256 have a bucket each, and every
/// further doubling has 128 buckets, so a bucket's middle is within 0.4% of its values. An
/// HdrHistogram with two digits has the same layout, but cannot add a range of values in one step.
class Histogram {
 public:
  struct Bucket {
    Nanos low, high;  // Both bounds are inclusive.
    std::uint64_t count;
  };

  /// A negative value counts as 0. It can occur when two cores' clocks are a few cycles apart.
  [[gnu::always_inline]] void add(Nanos value, std::uint64_t count = 1) noexcept {
    if (value < min_) [[unlikely]] {
      value = std::max<Nanos>(value, 0);
      min_ = value;
    }
    counts_[index_of(value)] += count;
    count_ += count;
    sum_ += static_cast<Wide>(static_cast<std::uint64_t>(value)) * count;
    if (value > max_) [[unlikely]] {
      max_ = value;
    }
  }
  /// Adds `count` evenly spaced values from `low` to `high`. The cost is one step for each bucket
  /// that they hit.
  void add_range(Nanos low, Nanos high, std::uint64_t count) noexcept;
  void merge(const Histogram& other) noexcept;
  void clear() noexcept;

  [[nodiscard]] std::uint64_t count() const noexcept { return count_; }
  [[nodiscard]] Wide sum() const noexcept { return sum_; }
  // min(), max(), mean() and quantile() need a count above 0.
  [[nodiscard]] Nanos min() const noexcept { return min_; }
  [[nodiscard]] Nanos max() const noexcept { return max_; }
  [[nodiscard]] double mean() const noexcept {
    return static_cast<double>(sum_) / static_cast<double>(count_);
  }
  /// The least value that at least `share` of the values do not exceed.
  [[nodiscard]] double quantile(double share) const noexcept;
  /// The buckets that are not empty, in order.
  [[nodiscard]] std::vector<Bucket> buckets() const;

 private:
  static constexpr unsigned kSubBits = 7;

  static std::size_t index_of(Nanos value) noexcept {
    const auto bits = static_cast<std::uint64_t>(value);
    const auto shift = static_cast<unsigned>(std::bit_width(bits | 0xFFU)) - (kSubBits + 1);
    return (std::size_t{shift} << kSubBits) + (bits >> shift);
  }
  [[nodiscard]] Bucket bucket(std::size_t index) const noexcept;

  std::uint64_t count_ = 0;
  Nanos min_ = kNever;
  Nanos max_ = 0;
  Wide sum_ = 0;
  std::array<std::uint64_t, std::size_t{64 - kSubBits} << kSubBits> counts_{};
};

}  // namespace spb::detail
