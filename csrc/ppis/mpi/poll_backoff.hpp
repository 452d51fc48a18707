// How a rank waits for a message. MPI's own waits spin, which takes a core from a worker.
#pragma once

#include <sys/prctl.h>

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <ctime>

#include "harness/core/futex.hpp"
#include "spbench/stream.hpp"

namespace spb::ppis::mpi {

/// Nothing wakes a sleeper when a message comes, so it looks again after a share of the time that
/// it has waited. What that adds to a latency is therefore small beside the wait itself.
class PollBackoff {
 public:
  /// Make it on the thread that waits.
  explicit PollBackoff(const Settings& settings)
      : spins_(settings.wait == WaitPolicy::spin),
        longest_(std::chrono::microseconds(settings.params.integer("poll_us"))) {
    prctl(PR_SET_TIMERSLACK, 1UL);  // or the kernel may add 50 us to each nap
  }

  /// Call when something has happened.
  void reset() noexcept { polls_ = 0; }

  /// Call after a look that found nothing. It returns early if `bell` moves from `seen`.
  void pause(threading::FutexCounter& changes, std::uint32_t seen) noexcept {
    if (spins_) return;
    if (polls_++ == 0) since_ = Clock::now();
    // A look that takes a message off the wire does not yet report it, so they come in pairs.
    if (polls_ < kPollsBeforeSleep || polls_ % 2 != 0) return;
    const auto now = Clock::now();
    const Clock::duration sleep_time =
        std::min(std::max((now - since_) / kShare, kShortest), longest_);
    const auto until = std::chrono::nanoseconds((now + sleep_time).time_since_epoch()).count();
    const timespec deadline{.tv_sec = until / 1'000'000'000, .tv_nsec = until % 1'000'000'000};
    changes.sleep_while(seen, &deadline);
  }
  void pause() noexcept { pause(never_changes_, 0); }

 private:
  using Clock = std::chrono::steady_clock;  // CLOCK_MONOTONIC
  static constexpr std::uint64_t kPollsBeforeSleep = 4;
  static constexpr int kShare = 8;
  static constexpr Clock::duration kShortest = std::chrono::microseconds(20);

  bool spins_;
  Clock::duration longest_;
  std::uint64_t polls_ = 0;
  Clock::time_point since_;
  threading::FutexCounter never_changes_;
};

}  // namespace spb::ppis::mpi
