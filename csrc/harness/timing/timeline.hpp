// Keeps a bounded part of a run's calls: all those of one stretch of time, and those of the slowest
// batches. Any thread may add calls.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "harness/core/futex.hpp"
#include "spbench/detail/call_stamp.hpp"

namespace spb::detail {

struct TimelineCall {
  CallStamp call;
  std::uint64_t batch = kUnlimited;  // A call that closes windows may belong to no batch.
  std::uint64_t items = 0;
};

struct SlowBatch {
  Nanos time = 0;  // This is the response time of the batch's first item, or else its latency.
  CallPath path;
  std::uint64_t items = 0;
};

class Timeline {
 public:
  static constexpr std::size_t kStretchCalls = 10'000;
  static constexpr std::size_t kSlowBatches = 100;
  static constexpr std::size_t kSlowCalls = 5'000;

  /// A stretch begins with the first call. Each further one begins at four times the time at which
  /// the last was full, and replaces it once it is full itself. A long run thus keeps a stretch
  /// from well after its start, and spends next to no time here.
  [[gnu::always_inline]] void add(const CallStamp& call, std::uint64_t batch, std::size_t items) {
    if (call.end >= next_stretch_.load(std::memory_order_relaxed)) [[unlikely]] {
      add_to_stretch({.call = call, .batch = batch, .items = items});
    }
  }

  /// Returns whether add_slow() would keep a batch that took this long.
  [[nodiscard]] bool is_slow(Nanos time) const noexcept { return time > least_slow_; }
  /// Only one thread at a time may call this and is_slow().
  [[gnu::noinline]] void add_slow(Nanos time, std::uint64_t batch, std::size_t items,
                                  std::span<const CallStamp> path) {
    const std::size_t most = std::clamp<std::size_t>(kSlowCalls / path.size(), 1, kSlowBatches);
    SlowBatch added;
    while (slow_.size() >= most) {
      std::ranges::pop_heap(slow_, std::greater{}, &SlowBatch::time);
      added = std::move(slow_.back());  // Its memory is used again.
      slow_.pop_back();
    }
    added.time = time;
    added.items = items;
    added.path.batch = batch;
    added.path.calls.assign(path.begin(), path.end());
    slow_.push_back(std::move(added));
    std::ranges::push_heap(slow_, std::greater{}, &SlowBatch::time);
    if (slow_.size() == most) least_slow_ = slow_.front().time;
  }

  /// Call these two only after the run.
  [[nodiscard]] const std::vector<TimelineCall>& stretch() const noexcept {
    return full_.empty() ? filling_ : full_;
  }
  [[nodiscard]] const std::vector<SlowBatch>& slowest() const noexcept { return slow_; }

 private:
  [[gnu::noinline]] void add_to_stretch(const TimelineCall& added) {
    const std::scoped_lock lock(mutex_);
    if (added.call.end < next_stretch_.load(std::memory_order_relaxed)) return;
    filling_.reserve(kStretchCalls);
    filling_.push_back(added);
    if (filling_.size() < kStretchCalls) return;
    full_.swap(filling_);
    filling_.clear();
    next_stretch_.store(4 * added.call.end, std::memory_order_relaxed);
  }

  // Every call reads this, so it is kept away from what the sink writes.
  alignas(threading::kCacheLine) std::atomic<Nanos> next_stretch_{0};
  alignas(threading::kCacheLine) std::mutex mutex_;
  std::vector<TimelineCall> filling_;
  std::vector<TimelineCall> full_;
  Nanos least_slow_ = -1;
  std::vector<SlowBatch> slow_;  // This is a heap, with the quickest of the batches first.
};

}  // namespace spb::detail
