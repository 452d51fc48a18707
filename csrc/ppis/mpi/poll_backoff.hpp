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

/// Nothing wakes a sleeping rank when a message comes, so the rank polls again after a fraction of
/// the time that it has waited so far. The latency that this adds is therefore small beside the
/// wait itself.
class PollBackoff {
 public:
  /// Construct this on the thread that will wait.
  explicit PollBackoff(const Settings& settings)
      : spins_(settings.wait == WaitPolicy::spin),
        longest_(std::chrono::microseconds(settings.params.integer("poll_us"))) {
    prctl(PR_SET_TIMERSLACK, 1UL);  // Otherwise the kernel may add 50 us to each sleep.
  }

  /// Call this when a poll has found something.
  void reset() noexcept { polls_ = 0; }

  /// Call this after a poll that found nothing. The pause ends early if `changes` no longer holds
  /// `seen`.
  void pause(threading::FutexCounter& changes, std::uint32_t seen) noexcept {
    if (spins_) return;
    if (polls_++ == 0) since_ = Clock::now();
    // The poll that takes a message from the network does not yet report it, so polls come in
    // pairs.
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
  using Clock = std::chrono::steady_clock;  // This is CLOCK_MONOTONIC, which the futex uses.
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
