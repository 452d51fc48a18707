// What all parts of one run share.
#pragma once

#include <atomic>

#include "harness/clock.hpp"
#include "harness/failure.hpp"
#include "harness/process.hpp"

namespace spb::detail {

class Context {
 public:
  explicit Context(Clock& clock) : clock_(&clock), cycle_scale_(clock.cycle_scale()) {}

  /// Makes this moment time 0.
  void start() noexcept { origin_.store(clock_->now(), std::memory_order_release); }
  [[nodiscard]] bool started() const noexcept {
    return origin_.load(std::memory_order_acquire) != kNever;
  }
  /// 0 before the start.
  [[nodiscard]] Nanos now() const noexcept { return started() ? running_now() : 0; }
  /// The same, for a caller that knows that the run has started.
  [[nodiscard, gnu::always_inline]] Nanos running_now() const noexcept {
    return clock_->now(cycle_scale_) - origin_.load(std::memory_order_relaxed);
  }
  /// Returns at `deadline`, or sooner if the halt's wake word moves from `seen`.
  void wait_until(Nanos deadline, std::uint32_t seen) noexcept {
    clock_->wait_until(origin_.load(std::memory_order_relaxed) + deadline, halt.wake(), seen);
  }

  Halt halt;
  ProcessProbe process;

 private:
  Clock* clock_;
  std::uint64_t cycle_scale_;
  std::atomic<Nanos> origin_{kNever};
};

}  // namespace spb::detail
