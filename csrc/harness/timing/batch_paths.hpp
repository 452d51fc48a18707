// What the sink of a chain learns from the stamps on each batch. It reads no clock, and one thread
// at a time may use it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "harness/core/recorder.hpp"
#include "harness/core/slot.hpp"
#include "harness/timing/by_thread.hpp"
#include "harness/timing/response_split.hpp"
#include "harness/timing/timeline.hpp"

namespace spb::detail {

class BatchPaths {
 public:
  /// Adds a batch that has items past the warm-up, and the stamp of every stage.
  void add(const Slot& slot, Timeline& timeline) {
    const std::span<const CallStamp> path = slot.path.calls;
    const Span whole{
        .read = slot.read, .first_due = slot.due, .last_due = slot.due, .count = slot.size()};
    std::span<const Span> spans =
        slot.has_spans ? std::span<const Span>(slot.spans) : std::span(&whole, 1);
    for (std::uint64_t warmup = slot.has_spans ? slot.warmup_items : 0;
         warmup != 0 && spans.size() > 1; spans = spans.subspan(1))
      warmup -= std::min(warmup, spans.front().count);
    if (slot.sampled) {
      ResponseSplits& splits = splits_.of(path.back().thread);
      for (const Span& span : spans)
        splits.add(span.count, span.first_due, span.last_due, span.read, path);
    }
    const Span& first = spans.front();
    offer_as_slow(slot, first.first_due != kUnpaced ? first.first_due : first.read, timeline);
    log_times(slot);
  }

  /// Works like add(), for a batch whose times are those of these results.
  void add_results(const Slot& slot, std::span<const ResultRun> runs, Timeline& timeline) {
    bool is_first = true;
    for (const auto& [stamp, count] : runs) {
      if (!stamp.measured) continue;
      ResponseSplits& splits = splits_.of(slot.path.calls.back().thread);
      if (slot.sampled) splits.add(count, stamp.due, stamp.due, stamp.read, slot.path.calls);
      if (std::exchange(is_first, false))
        offer_as_slow(slot, stamp.due != kUnpaced ? stamp.due : stamp.read, timeline);
    }
    log_times(slot);
  }

  [[nodiscard]] ResponseSplits splits() const {
    ResponseSplits sum;
    splits_.for_each([&](const ResponseSplits& each) { sum.merge(each); });
    return sum;
  }
  /// Returns the time of every stage for each of the first batches.
  [[nodiscard]] std::vector<Nanos> take_batch_times() { return std::exchange(batch_times_, {}); }

 private:
  // These limits keep `batch_times_` from growing with the stream.
  static constexpr std::uint64_t kLoggedBatches = 10'000;
  static constexpr std::size_t kLoggedTimes = 200'000;

  static void offer_as_slow(const Slot& slot, Nanos since, Timeline& timeline) {
    const Nanos time = slot.path.ready() - since;
    if (timeline.is_slow(time))
      timeline.add_slow(time, slot.sequence(), slot.size(), slot.path.calls);
  }

  void log_times(const Slot& slot) {
    if (logged_ == kLoggedBatches || batch_times_.size() > kLoggedTimes) return;
    ++logged_;
    const std::size_t begin = batch_times_.size();
    for (const CallStamp& call : slot.path.calls) batch_times_.push_back(call.end - call.start);
    for (const auto& [stage, time] : slot.work_times) batch_times_[begin + stage] = time;
  }

  ByThread<ResponseSplits> splits_;
  std::uint64_t logged_ = 0;
  std::vector<Nanos> batch_times_;
};

/// Finds how long each batch waits for earlier ones, before a stage that takes them in order.
class ReorderWait {
 public:
  /// Call this for each batch in stream order, with the time at which the batch was ready for the
  /// stage, and the time at which the stage took it.
  [[nodiscard]] Nanos of(Nanos ready, Nanos taken) noexcept {
    all_ready_ = std::max(all_ready_, ready);
    return std::max<Nanos>(std::min(all_ready_, taken) - ready, 0);
  }

 private:
  Nanos all_ready_ = 0;  // By this time, every batch so far had been ready.
};

}  // namespace spb::detail
