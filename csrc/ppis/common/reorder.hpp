// Puts batches back in stream order.
#pragma once

#include <cstdint>
#include <functional>
#include <queue>
#include <utility>
#include <vector>

#include "spbench/batch.hpp"

namespace spb::ppis {

/// Only one thread at a time may use a Reorder.
class Reorder {
 public:
  /// When not `enabled`, batches pass as they come.
  explicit Reorder(bool enabled) : enabled_(enabled) {}

  /// Calls `release` with each batch that is now next in order, which may be none.
  template <class Release>
  void push(BatchHandle batch, Release release) {
    if (enabled_ && batch.sequence() != next_) {
      early_.emplace(batch.sequence(), batch.get());
      return;
    }
    release(batch);
    for (++next_; !early_.empty() && early_.top().first == next_; ++next_) {
      Batch* held = early_.top().second;
      early_.pop();
      release(BatchHandle(held));
    }
  }

 private:
  using Entry = std::pair<std::uint64_t, Batch*>;
  bool enabled_;
  std::uint64_t next_ = 0;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> early_;
};

}  // namespace spb::ppis
