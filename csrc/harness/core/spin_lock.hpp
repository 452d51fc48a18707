// A lock for a few instructions, which the engines share with the harness.
#pragma once

#include <sched.h>

#include <atomic>

#include "harness/core/futex.hpp"

namespace spb::threading {

/// One atomic exchange takes the lock, and a plain store frees it.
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
        cpu_relax();
      } else {
        sched_yield();  // The holder may be waiting for this core.
      }
    }
  }

  std::atomic<bool> held_{false};
};

}  // namespace spb::threading
