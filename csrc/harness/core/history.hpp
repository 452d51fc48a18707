// Running totals at past moments. A live reading over any window is the difference of two such
// totals.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "spbench/detail/units.hpp"

namespace spb::detail {

struct Totals {
  std::uint64_t items = 0;
  std::uint64_t timed_items = 0;  // Under -sample, these are fewer than `items`.
  std::uint64_t paced_items = 0;  // These are the timed items that had a due time.
  double latency_ns = 0;
  double response_ns = 0;
};

/// A ring buffer with an entry for each tick in which something finished.
class History {
 public:
  History(Nanos tick, std::size_t capacity) : tick_(tick), capacity_(capacity) {
    entries_.reserve(capacity);
  }

  [[nodiscard]] Nanos floor(Nanos time) const noexcept { return time - (time % tick_); }
  /// The first time at which note() has anything to do.
  [[nodiscard]] Nanos next_tick() const noexcept { return next_tick_; }

  /// Call this with the totals so far, before adding what finished at `now`.
  void note(Nanos now, const Totals& totals) {
    if (now < next_tick_) return;
    const Entry entry{.time = floor(now), .before = totals};
    if (entries_.size() < capacity_) {
      entries_.push_back(entry);
    } else {
      entries_[written_ % capacity_] = entry;
    }
    ++written_;
    next_tick_ = entry.time + tick_;
  }

  /// Returns the totals at `time`, which must be a whole tick and no more than `capacity` ticks
  /// ago.
  [[nodiscard]] Totals at(Nanos time, const Totals& present) const noexcept {
    std::uint64_t low = written_ - entries_.size();
    for (std::uint64_t high = written_; low < high;) {
      const std::uint64_t middle = low + ((high - low) / 2);
      if (entries_[middle % capacity_].time < time) {
        low = middle + 1;
      } else {
        high = middle;
      }
    }
    return low == written_ ? present : entries_[low % capacity_].before;
  }

 private:
  struct Entry {
    Nanos time;
    Totals before;
  };
  Nanos tick_;
  std::size_t capacity_;
  Nanos next_tick_ = 0;
  std::uint64_t written_ = 0;
  std::vector<Entry> entries_;
};

}  // namespace spb::detail
