// What a thread sleeps on, while it waits for one channel or for any of several.
#pragma once

#include <linux/membarrier.h>

#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>

#include "harness/core/futex.hpp"
#include "spbench/stream.hpp"

namespace spb::ppis {

/// Whether membarrier_all_threads() works. The first call takes some milliseconds.
inline bool has_membarrier() noexcept {
  static const bool has =
      syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
  return has;
}

/// As if every thread of the process had run a full fence, which they so need not do themselves.
inline void membarrier_all_threads() noexcept {
  syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
}

inline std::int64_t steady_ns() noexcept {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// One thread waits, and any may ring.
class alignas(threading::kCacheLine) Notifier {
 public:
  /// Call after making true what the waiter may be waiting for. Both sides exchange the same word,
  /// so either the waiter sees that, or this sees the waiter.
  void notify() noexcept {
    if (asleep_.exchange(0, std::memory_order_acq_rel) != 0) threading::futex_wake(asleep_, 1);
  }

  /// Returns once `ready()` is true, or else at `deadline` on steady_ns(), if that is not 0.
  /// `policy()` is asked again all along, so it may change.
  template <class Ready, class Policy>
  void wait(Ready ready, Policy policy, std::int64_t deadline = 0) noexcept {
    // A wait that is over this soon is shorter than timing it would be.
    std::uint64_t tries = 0;
    for (; tries < kUntimedTries && policy() == WaitPolicy::spin; ++tries) {
      back_off(WaitPolicy::spin, tries);
      if (ready()) return;
    }
    const timespec until{.tv_sec = deadline / 1'000'000'000, .tv_nsec = deadline % 1'000'000'000};
    const std::int64_t before = timed_ ? idle_.load(std::memory_order_relaxed) / 2 : 0;
    const std::int64_t start = timed_ ? steady_ns() : 0;
    if (timed_) idle_.store((2 * (before - start)) + 1, std::memory_order_relaxed);
    for (; !ready() && (deadline == 0 || steady_ns() < deadline); ++tries) {
      if (const WaitPolicy now = policy(); now != WaitPolicy::block) {
        back_off(now, tries);
        continue;
      }
      asleep_.exchange(1, std::memory_order_acq_rel);
      if (!ready() && policy() == WaitPolicy::block) {
        threading::futex_sleep(asleep_, 1, deadline != 0 ? &until : nullptr);
      }
      asleep_.store(0, std::memory_order_relaxed);
    }
    if (timed_) idle_.store(2 * (before + steady_ns() - start), std::memory_order_relaxed);
  }

  /// Call before the first wait. Each then costs two reads of the clock.
  void time_waits() noexcept { timed_ = true; }
  /// The time spent waiting so far, with that of a wait that is still going on. For any thread.
  [[nodiscard]] std::int64_t idle_ns(std::int64_t now) const noexcept {
    const std::int64_t word = idle_.load(std::memory_order_relaxed);
    // NOLINTNEXTLINE(bugprone-signed-bitwise): the word is below 0 during a wait
    return (word >> 1) + ((word & 1) != 0 ? now : 0);
  }

 private:
  /// The tries and the sleeps are those of Torquati and others' section 4.1.
  static void back_off(WaitPolicy policy, std::uint64_t tries) noexcept {
    using std::chrono::microseconds;
    if (policy == WaitPolicy::backoff2 && tries >= 256) {
      std::this_thread::sleep_for(microseconds(1000));
    } else if (policy == WaitPolicy::backoff3 && tries >= 64) {
      std::this_thread::sleep_for(microseconds(tries < 64 + 256 ? 50 : 1000));
    } else {
      // Each look takes the line from the other side, which must then fetch it back to write.
      for (int i = 0; i < kPauses; ++i) threading::cpu_relax();
    }
  }

  static constexpr int kPauses = 4;
  static constexpr std::uint64_t kUntimedTries = 4;
  std::atomic<std::uint32_t> asleep_{0};
  alignas(threading::kCacheLine) bool timed_ = false;
  // Twice the total. During a wait it is odd, and the total lacks the present time: one word, so
  // that a reader never sees half of an update.
  std::atomic<std::int64_t> idle_{0};
};

}  // namespace spb::ppis
