// A word that threads can sleep on.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdint>
#include <ctime>

namespace spb::detail {

/// Keeps data that different threads write on different lines, and off the adjacent-line prefetch.
inline constexpr std::size_t kCacheLine = 128;

inline void cpu_relax() noexcept {
#ifdef __x86_64__
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

/// Sleeps if `word` still holds `seen`, at most until `deadline` on CLOCK_MONOTONIC. It may return
/// early. std::atomic::wait has no deadline, and spins and yields first, which `block` must not.
inline void futex_sleep(std::atomic<std::uint32_t>& word, std::uint32_t seen,
                        const timespec* deadline = nullptr) noexcept {
  syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, seen, deadline, nullptr,
          FUTEX_BITSET_MATCH_ANY);
}

inline void futex_wake(std::atomic<std::uint32_t>& word, int threads) noexcept {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, threads, nullptr, nullptr, 0);
}

/// A counter whose waiters are woken when it moves. With no waiter, moving it makes no system call.
class WaitWord {
 public:
  [[nodiscard]] std::uint32_t load() const noexcept {
    return value_.load(std::memory_order_acquire);
  }

  void increment() noexcept {
    // Both sides write their own word and then read the other's, all sequentially consistent, so
    // either the sleeper sees the new value or this sees the sleeper.
    value_.fetch_add(1);
    if (slept_.load() && slept_.exchange(false)) futex_wake(value_, INT_MAX);
  }

  /// May return early.
  void sleep_while(std::uint32_t seen, const timespec* deadline = nullptr) noexcept {
    slept_.store(true);
    if (value_.load() == seen) futex_sleep(value_, seen, deadline);
  }

 private:
  std::atomic<std::uint32_t> value_{0};
  // A flag that the waker clears, not a count of sleepers: a woken thread takes microseconds to
  // run, and a count would cost a system call on every increment until it has.
  std::atomic<bool> slept_{false};
};

}  // namespace spb::detail
