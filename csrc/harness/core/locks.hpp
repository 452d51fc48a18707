// The locks of the per-batch path, where std::mutex would be a large part of the harness's cost.
#pragma once

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <chrono>
#include <cstdint>
#include <thread>
#include <utility>

#include "harness/core/clock.hpp"
#include "harness/core/futex.hpp"
#include "harness/core/membarrier.hpp"
#include "harness/core/spin_lock.hpp"

namespace spb::detail {

using threading::SpinLock;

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

/// A lock that one thread can take with plain stores. An atomic exchange waits for all earlier
/// stores, which between two cores takes longer than all the rest of the harness's work on a batch.
///
/// A thread gets the bias after taking `Lock` many times in a row. Any other thread takes `Lock`,
/// revokes the bias, and waits for the biased thread to leave. A revocation interrupts every core
/// of the process, and the length of the run that earns the bias back keeps that cost small.
template <class Lock>
class BiasedLock {
 public:
  [[gnu::always_inline]] void lock() noexcept {
    const auto self = std::bit_cast<std::uintptr_t>(__builtin_thread_pointer());
    if (biased_to_.load(std::memory_order_relaxed) == self) [[likely]] {
      inside_.store(true, std::memory_order_relaxed);
      // This is the compiler's half of the membarrier in revoke().
      std::atomic_signal_fence(std::memory_order_seq_cst);
      if (biased_to_.load(std::memory_order_relaxed) == self) [[likely]] {
        return;
      }
      inside_.store(false, std::memory_order_release);
    }
    lock_unbiased(self);
  }
  [[gnu::always_inline]] void unlock() noexcept {
    if (!holds_lock_) [[likely]] {
      inside_.store(false, std::memory_order_release);
      return;
    }
    holds_lock_ = false;
    lock_.unlock();
  }

 private:
  static constexpr std::uint16_t kTurnsForBias = 8192;
  static constexpr std::uintptr_t kRevoked = 1;

  [[gnu::noinline]] void lock_unbiased(std::uintptr_t self) noexcept {
    lock_.lock();
    const std::uintptr_t biased_to = biased_to_.load(std::memory_order_relaxed);
    if ((biased_to & kRevoked) == 0) [[unlikely]] {
      revoke(biased_to);
    }
    holds_lock_ = true;
    const auto thread = static_cast<std::uint32_t>(self >> 6U);
    if (std::exchange(last_thread_, thread) != thread) turns_ = 0;
    // The bias never moves to a second thread, because the first may be about to set `inside_`.
    if (++turns_ == kTurnsForBias && (biased_to == kRevoked || biased_to == (self | kRevoked)) &&
        threading::has_membarrier()) [[unlikely]] {
      biased_to_.store(self, std::memory_order_relaxed);
    }
  }

  [[gnu::noinline]] void revoke(std::uintptr_t biased_to) noexcept {
    biased_to_.store(biased_to | kRevoked, std::memory_order_relaxed);
    threading::membarrier_all_threads();
    // The biased thread may be in a long call, or waiting for this core.
    for (int tries = 0; inside_.load(std::memory_order_acquire); tries += tries < 1100 ? 1 : 0) {
      if (tries < 100) {
        threading::cpu_relax();
      } else {
        std::this_thread::sleep_for(std::chrono::microseconds(tries - 99));
      }
    }
  }

  Lock lock_;
  std::atomic<bool> inside_{false};  // The biased thread holds the lock without `lock_`.
  bool holds_lock_ = false;          // The holder has taken `lock_`.
  std::uint16_t turns_ = 0;          // One thread has taken `lock_` this many times in a row.
  std::uint32_t last_thread_ = 0;    // These are some bits of that thread's pointer.
  // This is the pointer of the one thread that ever had the bias, or 0. kRevoked is added to it
  // while no thread has the bias.
  std::atomic<std::uintptr_t> biased_to_{kRevoked};
};

/// This is a std::scoped_lock that is always inlined, which GCC does not do for a BiasedLock.
template <class Lock>
class InlineGuard {
 public:
  [[gnu::always_inline]] explicit InlineGuard(Lock& lock) noexcept : lock_(&lock) { lock.lock(); }
  InlineGuard(const InlineGuard&) = delete;
  InlineGuard& operator=(const InlineGuard&) = delete;
  [[gnu::always_inline]] ~InlineGuard() { lock_->unlock(); }

 private:
  Lock* lock_;
};

}  // namespace spb::detail
