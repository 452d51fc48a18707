// The locks of the per-batch path, where std::mutex would be a large part of the harness's cost.
#pragma once

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "harness/core/clock.hpp"
#include "harness/core/futex.hpp"

namespace spb::detail {

/// Guards a few instructions of bookkeeping. One atomic exchange takes the lock, and a plain store
/// frees it.
class SpinLock {
 public:
  void lock() noexcept {
    if (held_.exchange(true, std::memory_order_acquire)) [[unlikely]] {
      wait();
    }
  }
  void unlock() noexcept { held_.store(false, std::memory_order_release); }

 private:
  [[gnu::noinline]] void wait() noexcept {
    for (int spins = 0; held_.load(std::memory_order_relaxed) ||
                        held_.exchange(true, std::memory_order_acquire);) {
      if (spins < 100) {
        ++spins;
        threading::cpu_relax();
      } else {
        sched_yield();  // The holder may be waiting for this core.
      }
    }
  }

  std::atomic<bool> held_{false};
};

/// Guards a call of the source or the sink, which can take long, so waiters sleep.
///
/// Most PPIs never call from two threads at once. Until a PPI does, a plain store frees the lock.
/// The holder at that moment may miss the first waiter, which is why waiters also wake on a
/// timeout.
class FutexLock {
 public:
  void lock() noexcept {
    std::uint32_t expected = kFree;
    if (!state_.compare_exchange_strong(expected, kHeld, std::memory_order_acquire)) [[unlikely]] {
      wait();
    }
  }
  void unlock() noexcept {
    if (!shared_.load(std::memory_order_relaxed)) [[likely]] {
      state_.store(kFree, std::memory_order_release);
    } else if (state_.exchange(kFree, std::memory_order_release) == kContended) {
      threading::futex_wake(state_, 1);
    }
  }

 private:
  [[gnu::noinline]] void wait() noexcept {
    shared_.store(true);
    for (Nanos timeout_ns = 50'000; state_.exchange(kContended, std::memory_order_acquire) != kFree;
         timeout_ns = std::min<Nanos>(timeout_ns * 8, 100'000'000)) {
      const timespec deadline = monotonic_deadline(timeout_ns);
      threading::futex_sleep(state_, kContended, &deadline);
    }
  }

  static constexpr std::uint32_t kFree = 0;
  static constexpr std::uint32_t kHeld = 1;
  static constexpr std::uint32_t kContended = 2;
  std::atomic<std::uint32_t> state_{kFree};
  std::atomic<bool> shared_{false};
};

}  // namespace spb::detail
