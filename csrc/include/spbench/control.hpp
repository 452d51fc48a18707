// Changing and observing a stream while it runs, for self-adaptive benchmarks.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>

#include "spbench/batch.hpp"
#include "spbench/pattern.hpp"

namespace spb {

/// The items that left the sink during some time.
struct Reading {
  std::uint64_t items = 0;
  double throughput = 0;              ///< The unit is items a second.
  std::optional<double> latency_ms;   ///< The mean latency, unless there were no items.
  std::optional<double> response_ms;  ///< The mean response time, unless no item had a due time.
};

/// Every call is safe from any thread, before and during the run. A change applies from the call
/// on, which is also when a pattern's time starts. A value out of range throws InputError.
class Control : public Interface {
 public:
  /// Sets the rate in items a second, which must be above 0. Items that are due already keep their
  /// due times. A stream that was unpaced starts with no backlog.
  virtual void set_frequency(double items_per_s) = 0;
  virtual void set_frequency_pattern(const TimePattern& pattern) = 0;
  virtual void set_unpaced() = 0;

  /// The three ways to set a batch size replace each other, and also apply to a batch that is still
  /// filling.
  virtual void set_batch_size(std::size_t items) = 0;
  virtual void set_batch_pattern(const TimePattern& pattern) = 0;
  virtual void set_batch_auto(std::size_t cap) = 0;
  /// Removes the size, so that only the interval closes a batch. With no interval either, a batch
  /// is one item.
  virtual void unset_batch_size() = 0;
  /// A value of 0 removes the interval.
  virtual void set_batch_interval(double seconds) = 0;

  /// Returns the target rate at this moment, or nothing when the stream is unpaced.
  [[nodiscard]] virtual std::optional<double> frequency() = 0;
  /// The most items that a batch opened now would take.
  [[nodiscard]] virtual std::size_t batch_size() = 0;
  [[nodiscard]] virtual double batch_interval_s() = 0;

  /// Describes the last `window_s` seconds, up to an hour, or the whole run if that is shorter. The
  /// window's start is rounded down to a millisecond, or to a second when it is over a minute ago.
  [[nodiscard]] virtual Reading instant(double window_s) = 0;
  /// Describes the whole run so far, including its warm-up.
  [[nodiscard]] virtual Reading average() = 0;
  /// Returns the number of items that are due and unread.
  [[nodiscard]] virtual std::uint64_t backlog() = 0;
  /// Seconds since the first call of Stream::next, and 0 before it.
  [[nodiscard]] virtual double elapsed_s() = 0;
};

}  // namespace spb
