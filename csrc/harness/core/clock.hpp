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
  /// Monotonic, from an arbitrary origin.
  Nanos now() noexcept { return now(cycle_scale_); }
  /// The same, for a caller that keeps its own copy of cycle_scale(), and so saves a load.
  [[gnu::always_inline]] Nanos now([[maybe_unused]] std::uint64_t scale) noexcept {
#ifdef __x86_64__
    if (scale != 0) [[likely]] {  // in line: a call would be a tenth of the harness's cost
      return static_cast<Nanos>((static_cast<Wide>(__builtin_ia32_rdtsc()) * scale) >> 64U);
    }
#endif
    return read();
  }
  [[nodiscard]] std::uint64_t cycle_scale() const noexcept { return cycle_scale_; }
  /// Returns at `deadline`, or sooner if `wake` moves from `seen`. It may return early.
  virtual void wait_until(Nanos deadline, threading::FutexCounter& wake,
                          std::uint32_t seen) noexcept = 0;
  [[nodiscard]] virtual const char* name() const noexcept = 0;

 protected:
  /// The time, for a clock that does not count cycles.
  virtual Nanos read() noexcept = 0;

  std::uint64_t cycle_scale_ = 0;  // nanoseconds a cycle, times 2^64
};

/// The calibrated cycle counter where it is invariant and the kernel itself keeps time with it,
/// and CLOCK_MONOTONIC elsewhere.
std::unique_ptr<Clock> make_clock();

/// The time on CLOCK_MONOTONIC after `duration`.
timespec monotonic_deadline(Nanos duration) noexcept;

/// Sleeps on `wake` for at most `duration`, with no spinning.
void sleep_for(Nanos duration, threading::FutexCounter& wake, std::uint32_t seen) noexcept;

/// What one call of clock_gettime takes on this machine: the yardstick for the harness's own cost.
double measure_clock_gettime_ns();

}  // namespace spb::detail
