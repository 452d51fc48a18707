#include "harness/core/monitor.hpp"

#include <algorithm>
#include <chrono>

#include "harness/probes/thread_id.hpp"

namespace spb::detail {
namespace {

// A stop shows as a sleep that ends late, so the part of a stop that lies within the sleep is
// missed. A sleep lasts a twentieth of the time so far, within these bounds.
constexpr Nanos kShortestSleep = 10'000'000;
constexpr Nanos kLongestSleep = 100'000'000;
constexpr Nanos kShortestStop = 5'000'000;
constexpr Nanos kEnergyGap = 1'000'000'000;  // An energy counter takes minutes to wrap.

}  // namespace

void Monitor::stop() {
  over_ = true;
  wake_.increment();
  if (thread_.joinable()) thread_.join();
}

void Monitor::watch() noexcept {
  const Nanos interval = limits_.trace_interval;
  // The monitor wakes a little after each interval's end, because the source is also due to wake at
  // a round time and should not have to compete with it.
  const Nanos delay = std::min<Nanos>(interval / 4, 330'000);
  Nanos next_row = interval + delay;
  Nanos warmup_end = limits_.warmup != 0 ? limits_.warmup + delay : kNever;
  Nanos run_end = limits_.duration;
  try {
    for (std::uint32_t seen = wake_.load(); !over_; seen = wake_.load()) {
      // Before the start the time is 0, so no sleep lasts past the first interval's end.
      const Nanos now = context_->now();
      Tracer* tracer = tracer_;
      if (now >= run_end) {
        context_->halt.wake().increment();
        run_end = kNever;
      } else if (now >= warmup_end && tracer != nullptr) {
        tracer->end_warmup();
        warmup_end = kNever;
      } else if (now >= next_row && tracer != nullptr) {
        tracer->sample();
        next_row = now - (now % interval) + interval + delay;
      } else {
        const Nanos longest = std::clamp(now / 20, kShortestSleep, kLongestSleep);
        sleep(std::min({now + longest, next_row, warmup_end, run_end}) - now, seen);
      }
    }
  } catch (...) {
    context_->halt.raise_current("the monitor");
  }
}

void Monitor::sleep(Nanos duration, std::uint32_t seen) {
  const bool started = context_->started();
  const Nanos run_delay = run_delay_of(thread_id());
  const auto start = std::chrono::steady_clock::now();
  sleep_for(std::max<Nanos>(duration, 0), wake_, seen);
  const Nanos late =
      std::chrono::nanoseconds(std::chrono::steady_clock::now() - start).count() - duration;
  if (late >= kShortestStop && context_->started()) {
    const Nanos stopped = late - (run_delay_of(thread_id()) - run_delay);
    if (stopped >= kShortestStop)
      context_->disturbance.add_stop(started ? stopped : std::min(stopped, context_->now()));
  }
  if (start - energy_polled_at_ >= std::chrono::nanoseconds(kEnergyGap)) {
    energy_polled_at_ = start;
    context_->process.poll_energy();
  }
}

}  // namespace spb::detail
