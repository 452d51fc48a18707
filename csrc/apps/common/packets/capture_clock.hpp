// The time by which flows age, from timestamps that may be out of order.
#pragma once

#include <algorithm>
#include <cstdint>

namespace spb::apps {

/// The clock follows the largest timestamp, so two interfaces whose timestamps disagree add no time
/// as they alternate. After many timestamps in a row below the largest, the clock follows the lower
/// ones. Flows therefore still age in joined captures, and after a clock was set back.
class CaptureClock {
 public:
  /// Starts a new pass, whose first timestamp is `time_us` and counts as `pause_us` after the end
  /// of the last pass.
  void restart(std::int64_t time_us, std::uint64_t pause_us) noexcept {
    largest_us_ = followed_us_ = time_us;
    behind_ = 0;
    now_us_ += pause_us;
  }

  /// Returns the time since the start, which never goes back.
  std::uint64_t advance(std::int64_t time_us) noexcept {
    if (time_us < followed_us_ && ++behind_ < kMaxBehind) return now_us_;
    const std::int64_t step = time_us - (time_us >= largest_us_ ? largest_us_ : followed_us_);
    now_us_ += static_cast<std::uint64_t>(std::clamp<std::int64_t>(step, 0, kLongestStepUs));
    largest_us_ = std::max(largest_us_, time_us);
    followed_us_ = time_us;
    behind_ = 0;
    return now_us_;
  }

 private:
  static constexpr std::uint32_t kMaxBehind = 1000;
  static constexpr std::int64_t kLongestStepUs = 70'000'000'000'000;  // This is two years.

  std::int64_t largest_us_ = 0;
  std::int64_t followed_us_ = 0;
  std::uint32_t behind_ = 0;
  std::uint64_t now_us_ = 0;
};

}  // namespace spb::apps
