// What a thread sleeps on, while it waits for one channel or for any of several.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <thread>

#include "harness/core/futex.hpp"
#include "harness/core/membarrier.hpp"
#include "spbench/stream.hpp"

namespace spb::ppis {

inline std::int64_t steady_ns() noexcept {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// One thread waits on a Notifier, and any thread may notify it.
class alignas(threading::kCacheLine) Notifier {
 public:
  /// Call this after making the waiter's condition true. Both sides exchange the same word, so
  /// either the waiter sees the condition or this call sees the waiter.
  void notify() noexcept {
    if (asleep_.exchange(0, std::memory_order_acq_rel) != 0) threading::futex_wake(asleep_, 1);
  }

  /// Returns once `ready()` is true. If `deadline` is not 0, the wait also ends when steady_ns()
  /// reaches it. `policy()` is called repeatedly, so the policy may change during the wait.
  template <class Ready, class Policy>
  void wait(Ready ready, Policy policy, std::int64_t deadline = 0) noexcept {
    // The first few tries are not timed, because timing so short a wait would take longer than the
    // wait.
    std::uint64_t tries = 0;
    for (; tries < kUntimedTries && policy() == WaitPolicy::spin; ++tries) {
      back_off(WaitPolicy::spin, tries);
      if (ready()) return;
    }
    const timespec until{.tv_sec = deadline / 1'000'000'000, .tv_nsec = deadline % 1'000'000'000};
    const TimedWait timed(*this);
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
  }

  /// Counts the time for which it lives as waiting time, if the notifier's waits are timed.
  class TimedWait {
   public:
    explicit TimedWait(Notifier& notifier) noexcept
        : idle_(notifier.timed_ ? &notifier.idle_ : nullptr) {
      if (idle_ == nullptr) return;
      offset_ = (idle_->load(std::memory_order_relaxed) / 2) - steady_ns();
      idle_->store((2 * offset_) + 1, std::memory_order_relaxed);
    }
    TimedWait(const TimedWait&) = delete;
    TimedWait& operator=(const TimedWait&) = delete;
    ~TimedWait() {
      if (idle_ != nullptr) idle_->store(2 * (offset_ + steady_ns()), std::memory_order_relaxed);
    }

   private:
    std::atomic<std::int64_t>* idle_;
    std::int64_t offset_ = 0;  // The earlier waiting time, less the start of this wait.
  };

  /// Turns on the timing of waits, which then cost two clock reads each. Call this before the first
  /// wait.
  void time_waits() noexcept { timed_ = true; }
  /// Returns the time spent waiting so far, including a wait that is still going on. Any thread may
  /// call this.
  [[nodiscard]] std::int64_t idle_ns(std::int64_t now) const noexcept {
    const std::int64_t word = idle_.load(std::memory_order_relaxed);
    // NOLINTNEXTLINE(bugprone-signed-bitwise): the word is below 0 during a wait
    return (word >> 1) + ((word & 1) != 0 ? now : 0);
  }

 private:
  /// The numbers of tries and the sleeps come from section 4.1 of Torquati and others.
  static void back_off(WaitPolicy policy, std::uint64_t tries) noexcept {
    using std::chrono::microseconds;
    if (policy == WaitPolicy::backoff2 && tries >= 256) {
      std::this_thread::sleep_for(microseconds(1000));
    } else if (policy == WaitPolicy::backoff3 && tries >= 64) {
      std::this_thread::sleep_for(microseconds(tries < 64 + 256 ? 50 : 1000));
    } else {
      // Each poll takes the cache line from the other side, which must fetch it back to write. The
      // pauses make polls rarer.
      for (int i = 0; i < kPauses; ++i) threading::cpu_relax();
    }
  }

  static constexpr int kPauses = 4;
  static constexpr std::uint64_t kUntimedTries = 4;
  std::atomic<std::uint32_t> asleep_{0};
  alignas(threading::kCacheLine) bool timed_ = false;
  // This is twice the total waiting time. During a wait the value is odd, and a reader must add the
  // present time to the total. Both facts share one word so that a reader never sees half of an
  // update.
  std::atomic<std::int64_t> idle_{0};
};

}  // namespace spb::ppis
