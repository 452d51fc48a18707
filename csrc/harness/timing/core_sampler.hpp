// Finds how much of its calls' time a stage spent on a core, and how much waiting for one.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "harness/timing/thread_usage.hpp"
#include "spbench/digest.hpp"

namespace spb::detail {

/// The time of some calls.
struct CoreTimes {
  double cpu = 0;
  double own = 0;  // This is the calls' time, less their waits for a core. It includes sleep.
  bool known = false;

  void add(const CoreTimes& other, double weight = 1) noexcept {
    cpu += weight * other.cpu;
    own += weight * other.own;
    known = known || other.known;
  }
};

/// Asking the kernel takes some microseconds, so it is done for a sample of the calls. One thread
/// at a time may use a sampler.
///
/// - About one call in every 4 ms of calls is chosen at random. That gives what an item costs when
///   it has a core, which varies far less than the waits for a core do. Those waits follow as the
///   difference from the time of all calls.
/// - Such a sample would miss a rare long call. The kernel is therefore also asked after every
///   millisecond of long calls, and tells whether the thread has lost its core since it was last
///   asked.
class CoreSampler {
 public:
  /// Call this before a call's start is stamped. Returns whether the kernel was asked.
  [[gnu::always_inline]] bool begin() noexcept {
    sampling_ = calls_to_skip_-- == 0;
    if (sampling_) [[unlikely]] {
      read_before();
    }
    return sampling_;
  }

  /// Call this after the call's end is stamped.
  [[gnu::always_inline]] void end(Nanos time, std::size_t items) noexcept {
    const bool is_long = time > long_call_;
    time_ += time;
    ++calls_;
    if (is_long) [[unlikely]] {
      end_long(time);
    } else {
      usual_items_ += std::max<std::size_t>(items, 1);
      ++unsampled_calls_;
      if (sampling_) [[unlikely]] {
        end_sampled(time, std::max<std::size_t>(items, 1));
      }
    }
    if (sampling_ || time_ > overdue_) [[unlikely]] {
      choose_next();
    }
  }

  /// Returns the estimate for all calls so far.
  [[nodiscard]] CoreTimes estimate() const noexcept {
    if (!usual_.known) return {};
    CoreTimes all = long_;
    all.add(usual_, static_cast<double>(usual_items_) / sampled_items_);
    all.add(last_long_share_, static_cast<double>(unread_long_time_));
    // By chance the sample may be cheaper than the other calls. The calls cannot have waited for a
    // core longer than their thread has.
    const auto time = static_cast<double>(time_);
    const double most_lost = static_cast<double>(most_lost_) * time /
                             static_cast<double>(std::max<Nanos>(time_at_reading_, 1));
    if (const double missing = time - most_lost - all.own; missing > 0 && all.own > 0) {
      all.cpu += missing * all.cpu / all.own;
      all.own += missing;
    }
    return all;
  }

 private:
  static constexpr Nanos kTimeBetweenSamples = 4'000'000;
  static constexpr Nanos kLongTimeBetweenReadings = 1'000'000;
  static constexpr Nanos kLongFactor = 4;         // A long call takes this many times the mean.
  static constexpr Nanos kShortestWait = 20'000;  // A shorter call is taken to have kept its core.

  struct Reading {
    long preemptions = 0;
    std::optional<Nanos> run_delay = 0;
    Nanos cpu = 0;
  };
  /// Returns the last reading of any sampler on this thread.
  static Reading& last_reading() noexcept {
    thread_local Reading last;
    return last;
  }

  [[gnu::noinline]] void read_before() noexcept {
    last_reading() = {
        .preemptions = thread_preemptions(), .run_delay = thread_run_delay(), .cpu = thread_cpu()};
    note_reading();
  }

  void note_reading() noexcept {
    const Nanos since = time_ - std::exchange(time_at_reading_, time_);
    const Nanos run_delay = last_reading().run_delay.value_or(0);
    const Nanos lost = run_delay - std::exchange(run_delay_at_reading_, run_delay);
    const bool same_thread = std::exchange(reading_thread_, &last_reading()) == &last_reading();
    most_lost_ += same_thread ? std::min(lost, since) : since;
  }

  /// Returns the times of a call that has just ended. If the last reading is older than the call, a
  /// wait since then is taken for the call's only if the thread was preempted.
  [[nodiscard]] CoreTimes read_after(Nanos time) noexcept {
    const Reading before = last_reading();
    Reading& after = last_reading();
    after.cpu = thread_cpu();
    if (!sampling_ || after.cpu - before.cpu < time) {
      after.preemptions = thread_preemptions();
      after.run_delay = thread_run_delay();
    }
    note_reading();
    if (!before.run_delay || !after.run_delay) return {};
    const Nanos cpu = std::min(after.cpu - before.cpu, time);
    const Nanos delay = std::min(*after.run_delay - *before.run_delay, time);
    const bool preempted = after.preemptions != before.preemptions;
    const Nanos own = sampling_ ? std::max(time - delay, cpu) : time - (preempted ? delay : 0);
    return {.cpu = static_cast<double>(std::min(cpu, own)),
            .own = static_cast<double>(own),
            .known = true};
  }

  /// A sampled call stands for all the usual calls since the last sampled one.
  [[gnu::noinline]] void end_sampled(Nanos time, std::size_t items) noexcept {
    const auto weight = static_cast<double>(std::exchange(unsampled_calls_, 0));
    usual_.add(read_after(time), weight);
    sampled_items_ += weight * static_cast<double>(items);
  }

  [[gnu::noinline]] void end_long(Nanos time) noexcept {
    constexpr CoreTimes kAllOnCore{.cpu = 1, .own = 1};
    if (time < kShortestWait) {
      long_.add(kAllOnCore, static_cast<double>(time));
      return;
    }
    unread_long_time_ += time;
    if (unread_long_time_ < kLongTimeBetweenReadings && last_long_share_.known && !sampling_)
      return;
    last_long_share_ = {};
    last_long_share_.add(read_after(time), 1 / static_cast<double>(time));
    long_.add(last_long_share_, static_cast<double>(std::exchange(unread_long_time_, 0)));
  }

  /// The choice is made again if the calls that are skipped turn out to be much longer.
  [[gnu::noinline]] void choose_next() noexcept {
    const Nanos mean = std::max<Nanos>(time_ / static_cast<Nanos>(calls_), 1);
    const auto calls_between = static_cast<std::uint64_t>(kTimeBetweenSamples / mean);
    calls_to_skip_ = mix(calls_) % ((2 * calls_between) + 1);
    long_call_ = kLongFactor * mean;
    overdue_ = time_ + (4 * kTimeBetweenSamples);
  }

  std::uint64_t calls_to_skip_ = 0;
  std::uint64_t calls_ = 0;
  std::uint64_t unsampled_calls_ = 0;
  std::uint64_t usual_items_ = 0;  // A call that has no items counts as one.
  Nanos time_ = 0;
  Nanos overdue_ = 0;
  Nanos long_call_ = kNever;
  bool sampling_ = false;
  CoreTimes usual_;  // This and `sampled_items_` are weighted sums over the sampled calls.
  double sampled_items_ = 0;
  CoreTimes long_;
  CoreTimes last_long_share_;  // These are shares of the last long call that was read.
  Nanos unread_long_time_ = 0;
  Nanos most_lost_ = 0;  // The calls up to this sampler's last reading waited at most this long.
  Nanos time_at_reading_ = 0;
  Nanos run_delay_at_reading_ = 0;
  const Reading* reading_thread_ = nullptr;
};

}  // namespace spb::detail
