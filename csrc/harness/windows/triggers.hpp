// Finds the record from which a window's latency counts. Nothing here reads a clock or takes a
// lock.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>

#include "harness/core/recorder.hpp"
#include "harness/core/stamps.hpp"
#include "spbench/windows.hpp"

namespace spb::detail {

/// Remembers the records at which the watermark reached the end of a time window, until that window
/// has been emitted.
class Triggers {
 public:
  void add(Time watermark, const Stamp& stamp) {
    entries_.push_back({.watermark = watermark, .stamp = stamp});
  }

  /// Returns the stamp of the record that took the watermark to `end`. Returns null if the
  /// watermark never got there, which means that the window was flushed.
  [[nodiscard]] const Stamp* find(Time end) const {
    if (entries_.empty() || entries_.back().watermark < end) return nullptr;
    if (entries_.front().watermark >= end) return &entries_.front().stamp;
    // A join calls this for each result, and usually there is an entry for each millisecond, so the
    // index can be guessed.
    const auto guess = static_cast<std::size_t>(end - entries_.front().watermark);
    if (guess < entries_.size() && entries_[guess].watermark == end) return &entries_[guess].stamp;
    return &std::ranges::lower_bound(entries_, end, {}, &Entry::watermark)->stamp;
  }

  void forget_to(Time watermark) noexcept {
    while (!entries_.empty() && entries_.front().watermark <= watermark) entries_.pop_front();
  }

  /// Returns the largest watermark that was dropped, or kStartOfTime.
  Time keep_latest(std::size_t count) noexcept {
    Time dropped = kStartOfTime;
    for (; entries_.size() > count; entries_.pop_front()) dropped = entries_.front().watermark;
    return dropped;
  }

 private:
  struct Entry {
    Time watermark;
    Stamp stamp;
  };
  std::deque<Entry> entries_;
};

}  // namespace spb::detail
