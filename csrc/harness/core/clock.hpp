// The only clock that a measurement is read from.
#pragma once

#include <cstdint>
#include <ctime>
#include <memory>

#include "harness/core/futex.hpp"
#include "spbench/batch.hpp"
#include "spbench/detail/units.hpp"

namespace spb::detail {

class Clock : public Interface {
 public:
  /// Returns monotonic time, from an arbitrary origin.
  Nanos now() noexcept { return now(cycle_scale_); }
  /// Returns the same time, for a caller that keeps its own copy of cycle_scale() to save a load.
  [[gnu::always_inline]] Nanos now([[maybe_unused]] std::uint64_t scale) noexcept {
#ifdef __x86_64__
    // This is inline because a call would be a tenth of the harness's cost.
    if (scale != 0) [[likely]] {
      return static_cast<Nanos>((static_cast<Wide>(__builtin_ia32_rdtsc()) * scale) >> 64U);
    }
#endif
    return read();
  }
  [[nodiscard]] std::uint64_t cycle_scale() const noexcept { return cycle_scale_; }
  /// Waits until `deadline`, or until `wake` no longer holds `seen`. The call may also return early
  /// for no reason.
  virtual void wait_until(Nanos deadline, threading::FutexCounter& wake,
                          std::uint32_t seen) noexcept = 0;
  [[nodiscard]] virtual const char* name() const noexcept = 0;

 protected:
  /// Returns the time, for a clock that does not count cycles.
  virtual Nanos read() noexcept = 0;

  // The nanoseconds in a cycle times 2^64, or 0 if cycles are not counted.
  std::uint64_t cycle_scale_ = 0;
};

/// Returns the calibrated cycle counter where that is invariant and the kernel itself keeps time
/// with it. Elsewhere the clock is CLOCK_MONOTONIC.
std::unique_ptr<Clock> make_clock();

/// The time on CLOCK_MONOTONIC after `duration`.
timespec monotonic_deadline(Nanos duration) noexcept;

/// Sleeps on `wake` for at most `duration`, with no spinning.
void sleep_for(Nanos duration, threading::FutexCounter& wake, std::uint32_t seen) noexcept;

/// Measures one call of clock_gettime on this machine. The harness's own cost is stated relative to
/// that.
double measure_clock_gettime_ns();

}  // namespace spb::detail
