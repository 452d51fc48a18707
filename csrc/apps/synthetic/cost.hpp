// Spending a known amount of time.
#pragma once

#include <sys/prctl.h>

#include <chrono>
#include <thread>

namespace spb::apps {

using Microseconds = std::chrono::duration<double, std::micro>;

/// Keeps a core busy for that long. A jump in the clock means that the thread was off its core,
/// and does not count: otherwise more threads than cores would seem to do more work than cores can.
/// (The thread's CPU clock would say the same, at the price of a system call for each look.)
inline void work_for(Microseconds time) {
  using Clock = std::chrono::steady_clock;
  constexpr std::chrono::microseconds kPreempted{50};
  for (auto last = Clock::now(); time.count() > 0;) {
    const auto now = Clock::now();
    if (now - last < kPreempted) time -= now - last;
    last = now;
  }
}

inline void sleep_for(Microseconds time) {
  const int slack = prctl(PR_GET_TIMERSLACK);  // by default, the kernel may add 50 us
  prctl(PR_SET_TIMERSLACK, 1UL);
  std::this_thread::sleep_for(time);
  prctl(PR_SET_TIMERSLACK, static_cast<unsigned long>(slack));
}

}  // namespace spb::apps
