// Spending a known amount of time.
#pragma once

#include <sys/prctl.h>
#include <sys/resource.h>

#include <chrono>
#include <thread>
#include <utility>

namespace spb::apps {

using Microseconds = std::chrono::duration<double, std::micro>;

/// Returns whether another thread has preempted this one since the last call.
inline bool was_preempted() noexcept {
  thread_local long switches = 0;
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return std::exchange(switches, usage.ru_nivcsw) != usage.ru_nivcsw;
}

/// Keeps a core busy for `time`. Time in which another thread had the core does not count, or more
/// threads than cores would seem to do more work than the cores can. Time in an interrupt does
/// count, or the tail of the latencies would come from the machine. The system call that tells the
/// two apart is made only after a jump in the clock.
inline void work_for(Microseconds time) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::microseconds kJump{50};
  for (auto last = Clock::now(); time.count() > 0;) {
    const auto now = Clock::now();
    if (now - last < kJump || !was_preempted()) time -= now - last;
    last = now;
  }
}

inline void sleep_for(Microseconds time) {
  const int slack = prctl(PR_GET_TIMERSLACK);  // With the default slack, the kernel may add 50 us.
  prctl(PR_SET_TIMERSLACK, 1UL);
  std::this_thread::sleep_for(time);
  prctl(PR_SET_TIMERSLACK, static_cast<unsigned long>(slack));
}

}  // namespace spb::apps
