// The harness's schedule, for any loop in any program. Header-only: it needs C++20, Linux and
// -I "$(spbench version -include)".
//
//     spb::Pacer pacer({.shape = spb::Shape::wave, .period_s = 10, .min = 100, .max = 900});
//     while (pacer.wait()) send(next_request());
#pragma once

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <thread>
#include <vector>

#include "spbench/detail/schedule.hpp"
#include "spbench/pattern.hpp"

namespace spb {

/// Time 0 is the first call of wait() or take(), which is when the first item is due. Only one
/// thread at a time may use a Pacer. A rate or a pattern that is out of range throws InputError.
class Pacer {
 public:
  explicit Pacer(double items_per_s, Arrival arrival = Arrival::fixed, std::uint64_t seed = 0)
      : schedule_(arrival, seed, detail::Curve(items_per_s)) {}
  explicit Pacer(const TimePattern& pattern, Arrival arrival = Arrival::fixed,
                 std::uint64_t seed = 0)
      : schedule_(arrival, seed, detail::Curve(pattern)) {}

  /// Returns when the next item is due, which is at once if the loop has fallen behind. Returns
  /// false if no item will ever be due, because the rate has ended at 0.
  bool wait() { return take(1) != 0; }

  /// Waits for the next item, takes all items that are due by then, up to `most`, and returns their
  /// number. The number is 0 if no item will ever be due, or if none was due within `timeout_s`.
  std::size_t take(std::size_t most, double timeout_s = std::numeric_limits<double>::infinity()) {
    const detail::Nanos due = schedule_.next_due();
    if (most == 0 || due == detail::kNever) return 0;
    detail::Nanos time = now();
    if (!origin_) origin_ = Clock::now();
    if (due > time) {
      const detail::Nanos timeout = detail::to_nanos(std::max(timeout_s, 0.0));
      time = wait_until(time + std::min(due - time, timeout));
      if (due > time) return 0;
    }
    spans_.clear();
    return schedule_.take_due(time, time, std::min(most, kMaxAtOnce), spans_);
  }

  /// Returns when the next item is due, in seconds from time 0, or nothing if it never will be.
  [[nodiscard]] std::optional<double> next_due_s() {
    const detail::Nanos due = schedule_.next_due();
    return due == detail::kNever ? std::nullopt : std::optional(detail::to_seconds(due));
  }
  /// Returns how many items are due from time 0 up to `time_s`, whether or not they were taken.
  /// The time must not be earlier than that of the previous call.
  [[nodiscard]] std::uint64_t due_by(double time_s) {
    return schedule_.due_by(detail::to_nanos(time_s));
  }
  /// Returns the seconds since time 0, or 0 before the first item.
  [[nodiscard]] double elapsed_s() const { return detail::to_seconds(now()); }
  /// The target rate at this moment.
  [[nodiscard]] double frequency() const { return schedule_.rate(now()).value_or(0); }

  /// A change applies from the call on. Items that are due already stay due.
  void set_frequency(double items_per_s) { schedule_.change(now(), detail::Curve(items_per_s)); }
  void set_frequency_pattern(const TimePattern& pattern) {
    schedule_.change(now(), detail::Curve(pattern));
  }

 private:
  using Clock = std::chrono::steady_clock;
  // This bounds memory, because each item taken may leave a span.
  static constexpr std::size_t kMaxAtOnce = std::size_t{1} << 20U;
  // This is twice the harness's margin, because the thread belongs to the caller, and its timer
  // slack is left as it is.
  static constexpr detail::Nanos kSpinNs = 100'000;

  [[nodiscard]] detail::Nanos now() const {
    return origin_ ? std::chrono::nanoseconds(Clock::now() - *origin_).count() : 0;
  }

  [[nodiscard]] detail::Nanos wait_until(detail::Nanos deadline) const {
    for (;;) {
      const detail::Nanos time = now();
      if (time >= deadline) return time;
      if (const detail::Nanos asleep = deadline - time - kSpinNs; asleep > 0) {
        std::this_thread::sleep_for(std::chrono::nanoseconds(asleep));
      }
    }
  }

  detail::Schedule schedule_;
  std::optional<Clock::time_point> origin_;
  std::vector<detail::Span> spans_;
};

}  // namespace spb
