#include "harness/core/clock.hpp"

#include <sys/prctl.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <ctime>
#include <fstream>
#include <string>
#include <thread>

#ifdef __x86_64__
#include <cpuid.h>
#endif

namespace spb::detail {
namespace {

constexpr Nanos kSecond = 1'000'000'000;
// A sleep ends some tens of microseconds late, so a wait sleeps until this long before its deadline
// and spins for the rest.
constexpr Nanos kSpinNs = 50'000;

Nanos monotonic_ns() noexcept {
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (time.tv_sec * kSecond) + time.tv_nsec;
}

class MonotonicClock : public Clock {
 public:
  [[nodiscard]] const char* name() const noexcept override { return "monotonic"; }

  void wait_until(Nanos deadline, threading::FutexCounter& wake,
                  std::uint32_t seen) noexcept final {
    const Nanos left = deadline - now();
    if (left > kSpinNs) {
      // The default timer slack lets the kernel add 50 us. The slack is restored afterwards,
      // because the thread belongs to the PPI, whose own timed waits should behave as they do
      // anywhere else.
      const int slack = prctl(PR_GET_TIMERSLACK);
      prctl(PR_SET_TIMERSLACK, 1UL);
      sleep_for(left - kSpinNs, wake, seen);
      prctl(PR_SET_TIMERSLACK, static_cast<unsigned long>(slack));
      if (deadline - now() > kSpinNs) return;
    }
    while (now() < deadline && wake.load() == seen) {
    }
  }

 protected:
  Nanos read() noexcept final { return monotonic_ns(); }
};

#ifdef __x86_64__
class CycleClock final : public MonotonicClock {
 public:
  static bool usable() {
    std::array<unsigned, 4> r{};
    const bool invariant =
        __get_cpuid(0x80000007U, r.data(), &r[1], &r[2], &r[3]) != 0 && (r[3] & 0x100U) != 0;
    // The kernel leaves the counter as its clock source only while all cores agree on it.
    std::string source;
    std::ifstream("/sys/devices/system/clocksource/clocksource0/current_clocksource") >> source;
    return invariant && source == "tsc";
  }

  CycleClock() {
    // Each pair of readings is good to some 20 ns, so 10 ms between two pairs gives the rate to a
    // few parts in a million.
    const Pair first = read_pair();
    std::this_thread::sleep_for(std::chrono::milliseconds(10));
    const Pair second = read_pair();
    const Wide scale =
        (static_cast<Wide>(second.ns - first.ns) << 64U) / (second.cycles - first.cycles);
    // A counter of 1 GHz or less does not fit the scale, and CLOCK_MONOTONIC is then read.
    if (scale >> 64U == 0) cycle_scale_ = static_cast<std::uint64_t>(scale);
  }

  [[nodiscard]] const char* name() const noexcept override {
    return cycle_scale_ != 0 ? "tsc" : MonotonicClock::name();
  }

 private:
  struct Pair {
    std::uint64_t cycles = 0;
    Nanos ns = 0;
  };

  /// Reads both clocks at one moment. The tightest of several tries is kept, because any try can be
  /// interrupted.
  static Pair read_pair() noexcept {
    Pair best;
    std::uint64_t tightest = kUnlimited;
    for (int i = 0; i < 64; ++i) {
      const std::uint64_t before = __builtin_ia32_rdtsc();
      const Nanos ns = monotonic_ns();
      const std::uint64_t width = __builtin_ia32_rdtsc() - before;
      if (width < tightest) {
        tightest = width;
        best = {.cycles = before + (width / 2), .ns = ns};
      }
    }
    return best;
  }
};
#endif

}  // namespace

std::unique_ptr<Clock> make_clock() {
#ifdef __x86_64__
  if (CycleClock::usable()) return std::make_unique<CycleClock>();
#endif
  return std::make_unique<MonotonicClock>();
}

timespec monotonic_deadline(Nanos duration) noexcept {
  const Nanos end = monotonic_ns() + duration;
  return {.tv_sec = end / kSecond, .tv_nsec = end % kSecond};
}

void sleep_for(Nanos duration, threading::FutexCounter& wake, std::uint32_t seen) noexcept {
  // The sleep lasts a second at most, so that the two clocks cannot drift apart by more than the
  // spin covers.
  const timespec deadline = monotonic_deadline(std::min(duration, kSecond));
  wake.sleep_while(seen, &deadline);
}

double measure_clock_gettime_ns() {
  constexpr int kCalls = 200'000;
  std::array<double, 9> trials{};
  for (double& trial : trials) {
    const Nanos start = monotonic_ns();
    Nanos end = start;
    for (int i = 0; i < kCalls; ++i) end = monotonic_ns();
    trial = static_cast<double>(end - start) / kCalls;
  }
  std::ranges::sort(trials);
  return trials[trials.size() / 2];
}

}  // namespace spb::detail
