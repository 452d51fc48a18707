// Futex waits, and a counter that threads can sleep on.
#pragma once

#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <climits>
#include <cstdint>
#include <ctime>

namespace spb::threading {

/// This alignment keeps data that different threads write on different cache lines, and out of
/// reach of the adjacent-line prefetcher.
inline constexpr std::size_t kCacheLine = 128;

inline void cpu_relax() noexcept {
#ifdef __x86_64__
  __builtin_ia32_pause();
#elif defined(__aarch64__)
  asm volatile("yield");
#endif
}

/// Sleeps if `word` still holds `seen`, at most until `deadline` on CLOCK_MONOTONIC. The call may
/// return early. std::atomic::wait would not do: it has no deadline, and it spins and yields first,
/// which `block` must not.
inline void futex_sleep(std::atomic<std::uint32_t>& word, std::uint32_t seen,
                        const timespec* deadline = nullptr) noexcept {
  syscall(SYS_futex, &word, FUTEX_WAIT_BITSET_PRIVATE, seen, deadline, nullptr,
          FUTEX_BITSET_MATCH_ANY);
}

inline void futex_wake(std::atomic<std::uint32_t>& word, int threads) noexcept {
  syscall(SYS_futex, &word, FUTEX_WAKE_PRIVATE, threads, nullptr, nullptr, 0);
}

/// A counter whose waiters are woken when it is incremented. With no waiter, an increment makes no
/// system call.
class FutexCounter {
 public:
  /// Returns what load() gives after `count` increments. The counter counts modulo 2^31.
  static constexpr std::uint32_t wrap(std::uint64_t count) noexcept {
    return static_cast<std::uint32_t>(count) & 0x7FFF'FFFFU;
  }

  [[nodiscard]] std::uint32_t load() const noexcept {
    return word_.load(std::memory_order_acquire) >> 1U;
  }

  void increment(std::uint32_t amount = 1) noexcept {
    if ((word_.fetch_add(2 * amount, std::memory_order_release) & kHasSleeper) == 0) return;
    word_.fetch_and(~kHasSleeper, std::memory_order_relaxed);
    futex_wake(word_, INT_MAX);
  }

  /// Sleeps while the counter holds `seen`, at most until `deadline`. The call may return early.
  void sleep_while(std::uint32_t seen, const timespec* deadline = nullptr) noexcept {
    const std::uint32_t word = word_.fetch_or(kHasSleeper, std::memory_order_relaxed) | kHasSleeper;
    if (word >> 1U == seen) futex_sleep(word_, word, deadline);
  }

 private:
  // The waker clears this flag. A count of sleepers would be worse: a woken thread takes
  // microseconds to run, and until then every increment would make a system call. The flag is in
  // the futex word itself, so the kernel refuses to put a thread to sleep if its flag was cleared
  // in the meantime.
  static constexpr std::uint32_t kHasSleeper = 1;
  std::atomic<std::uint32_t> word_{0};
};

}  // namespace spb::threading
