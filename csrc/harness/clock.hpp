// The only clock that a measurement is read from.
#pragma once

#include <cstdint>
#include <memory>

#include "harness/units.hpp"
#include "spbench/batch.hpp"
#include "support/wait_word.hpp"

namespace spb::detail {

class Clock : public Interface {
 public:
  /// Monotonic, from an arbitrary origin.
  virtual Nanos now() noexcept = 0;
  /// Returns at `deadline`, or sooner if `wake` moves from `seen`. It may return early.
  virtual void wait_until(Nanos deadline, WaitWord& wake, std::uint32_t seen) noexcept = 0;
  [[nodiscard]] virtual const char* name() const noexcept = 0;
};

/// The calibrated cycle counter where it is invariant and the kernel itself keeps time with it,
/// and CLOCK_MONOTONIC elsewhere.
std::unique_ptr<Clock> make_clock();

/// Sleeps on `wake` for at most `duration`, with no spinning.
void sleep_for(Nanos duration, WaitWord& wake, std::uint32_t seen) noexcept;

/// What one call of clock_gettime takes on this machine: the yardstick for the harness's own cost.
double measure_clock_gettime_ns();

}  // namespace spb::detail
