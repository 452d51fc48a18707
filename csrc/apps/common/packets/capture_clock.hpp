// The time by which flows age, from timestamps that may be out of order.
#pragma once

#include <algorithm>
#include <cstdint>

namespace spb::apps {

/// It follows the largest timestamp, so those of two interfaces that disagree add nothing as they
/// alternate. After many in a row below that, it follows those: captures that were joined, and a
/// clock that was set back, still age.
class CaptureClock {
 public:
  /// The next timestamp is the first, and `pause_us` after the last.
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
  static constexpr std::int64_t kLongestStepUs = 70'000'000'000'000;  // two years

  std::int64_t largest_us_ = 0;
  std::int64_t followed_us_ = 0;
  std::uint32_t behind_ = 0;
  std::uint64_t now_us_ = 0;
};

}  // namespace spb::apps
