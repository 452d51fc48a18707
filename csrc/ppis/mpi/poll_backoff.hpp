// How a rank waits for a message. MPI's own waits spin, which takes a core from a worker.
#pragma once

#include <sys/prctl.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <ctime>

#include "harness/core/wait_word.hpp"
#include "spbench/stream.hpp"

namespace spb::mpi {

/// Nothing wakes a sleeper when a message comes, so it looks again after a share of the time that
/// it has waited. What that adds to a latency is therefore small beside the wait itself.
class Patience {
 public:
  /// Make it on the thread that waits.
  explicit Patience(const Settings& settings)
      : spins_(settings.wait == WaitPolicy::spin),
        longest_(std::chrono::microseconds(settings.params.integer("poll_us"))) {
    prctl(PR_SET_TIMERSLACK, 1UL);  // or the kernel may add 50 us to each nap
  }

  /// Call when something has happened.
  void reset() noexcept { looks_ = 0; }

  /// Call after a look that found nothing. It returns early if `bell` moves from `seen`.
  void pause(detail::WaitWord& bell, std::uint32_t seen) noexcept {
    if (spins_) return;
    if (looks_++ == 0) since_ = Clock::now();
    // A look that takes a message off the wire does not yet report it, so they come in pairs.
    if (looks_ < kEagerLooks || looks_ % 2 != 0) return;
    const auto now = Clock::now();
    const Clock::duration nap = std::min(std::max((now - since_) / kShare, kShortest), longest_);
    const auto until = std::chrono::nanoseconds((now + nap).time_since_epoch()).count();
    const timespec deadline{.tv_sec = until / 1'000'000'000, .tv_nsec = until % 1'000'000'000};
    bell.sleep_while(seen, &deadline);
  }
  void pause() noexcept { pause(silent_, 0); }

 private:
  using Clock = std::chrono::steady_clock;  // CLOCK_MONOTONIC
  static constexpr std::uint64_t kEagerLooks = 4;
  static constexpr int kShare = 8;
  static constexpr Clock::duration kShortest = std::chrono::microseconds(20);

  bool spins_;
  Clock::duration longest_;
  std::uint64_t looks_ = 0;
  Clock::time_point since_;
  detail::WaitWord silent_;
};

}  // namespace spb::mpi
