// Whether a step costs less than handing its work to another core would.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "engines/channels/notifier.hpp"

namespace spb::ppis::windows {

/// A step counts as dear until its calls have shown otherwise. Any thread may use this.
class CallCost {
 public:
  /// Calls `work`, and times a few of the calls, chosen by `number`.
  void call(std::uint64_t number, auto work) {
    const bool is_timed = number % kEvery == kEvery - 1;
    const std::int64_t start = is_timed ? steady_ns() : 0;
    work();
    if (!is_timed) return;
    // The limit keeps one preemption from changing the answer.
    const std::int64_t taken = std::min(steady_ns() - start, 4 * kHandOffNs);
    const std::int64_t mean = mean_ns_.load(std::memory_order_relaxed);
    mean_ns_.store(mean + ((taken - mean) / 8), std::memory_order_relaxed);
  }
  [[nodiscard]] bool is_cheap() const noexcept {
    return mean_ns_.load(std::memory_order_relaxed) < kHandOffNs;
  }

 private:
  static constexpr std::uint64_t kEvery = 31;
  static constexpr std::int64_t kHandOffNs = 1000;

  alignas(128) std::atomic<std::int64_t> mean_ns_{2 * kHandOffNs};
};

}  // namespace spb::ppis::windows
