// The locks of the per-batch path, where std::mutex would be a large part of the harness's cost.
#pragma once

#include <sched.h>

#include <atomic>
#include <cstdint>

#include "support/wait_word.hpp"

namespace spb::detail {

/// For a few instructions of bookkeeping. One atomic exchange takes it, and a plain store frees it.
class SpinLock {
 public:
  void lock() noexcept {
    while (held_.exchange(true, std::memory_order_acquire)) [[unlikely]] {
      for (int spins = 0; held_.load(std::memory_order_relaxed); ++spins) {
        if (spins < 100) {
          cpu_relax();
        } else {
          sched_yield();  // the holder may be waiting for this core
        }
      }
    }
  }
  void unlock() noexcept { held_.store(false, std::memory_order_release); }

 private:
  std::atomic<bool> held_{false};
};

/// For a turn at the source or the sink, which can take long. Waiters sleep.
class TurnLock {
 public:
  void lock() noexcept {
    std::uint32_t expected = kFree;
    if (state_.compare_exchange_strong(expected, kHeld, std::memory_order_acquire)) [[likely]] {
      return;
    }
    while (state_.exchange(kWanted, std::memory_order_acquire) != kFree) {
      futex_sleep(state_, kWanted);
    }
  }
  void unlock() noexcept {
    if (state_.exchange(kFree, std::memory_order_release) == kWanted) [[unlikely]] {
      futex_wake(state_, 1);
    }
  }

 private:
  static constexpr std::uint32_t kFree = 0;
  static constexpr std::uint32_t kHeld = 1;
  static constexpr std::uint32_t kWanted = 2;
  std::atomic<std::uint32_t> state_{kFree};
};

}  // namespace spb::detail
