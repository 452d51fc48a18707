// The only clock that a measurement is read from.
#pragma once

#include <cstdint>
#include <ctime>
#include <memory>

#include "harness/units.hpp"
#include "spbench/batch.hpp"
#include "support/wait_word.hpp"

namespace spb::detail {

class Clock : public Interface {
 public:
  /// Monotonic, from an arbitrary origin.
  [[gnu::always_inline]] Nanos now() noexcept {
#ifdef __x86_64__
    if (cycle_scale_ != 0) [[likely]] {  // in line: a call would be a tenth of the harness's cost
      const Wide cycles = __builtin_ia32_rdtsc() - cycle_origin_;
      return static_cast<Nanos>((cycles * cycle_scale_) >> kScaleBits);
    }
#endif
    return read();
  }
  /// Returns at `deadline`, or sooner if `wake` moves from `seen`. It may return early.
  virtual void wait_until(Nanos deadline, WaitWord& wake, std::uint32_t seen) noexcept = 0;
  [[nodiscard]] virtual const char* name() const noexcept = 0;

 protected:
  static constexpr unsigned kScaleBits = 48;
  /// The time, for a clock that does not count cycles.
  virtual Nanos read() noexcept = 0;

  std::uint64_t cycle_origin_ = 0;
  std::uint64_t cycle_scale_ = 0;  // nanoseconds a cycle, in fixed point
};

/// The calibrated cycle counter where it is invariant and the kernel itself keeps time with it,
/// and CLOCK_MONOTONIC elsewhere.
std::unique_ptr<Clock> make_clock();

/// The time on CLOCK_MONOTONIC after `duration`.
timespec monotonic_deadline(Nanos duration) noexcept;

/// Sleeps on `wake` for at most `duration`, with no spinning.
void sleep_for(Nanos duration, WaitWord& wake, std::uint32_t seen) noexcept;

/// What one call of clock_gettime takes on this machine: the yardstick for the harness's own cost.
double measure_clock_gettime_ns();

}  // namespace spb::detail
