// Turns finished batches into histograms and trace rows. The recorder reads no clock and takes no
// lock.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "harness/core/histogram.hpp"
#include "harness/core/history.hpp"
#include "spbench/control.hpp"
#include "spbench/detail/schedule.hpp"

namespace spb::detail {

struct Times {
  Histogram latency;
  Histogram response;

  void merge(const Times& other) noexcept {
    latency.merge(other.latency);
    response.merge(other.response);
  }
};

/// The sink's half of a trace row.
struct SinkRow {
  Nanos end = 0;
  Nanos length = 0;
  std::uint64_t items = 0;
  std::uint64_t batches = 0;
  std::optional<double> latency_mean_ns, latency_p99_ns, response_mean_ns, response_p99_ns;
  // The row has its histograms only after keep_times(), and only if it has items.
  std::shared_ptr<const Times> times;

  /// Sets the row's means and percentiles from the histograms.
  void describe(const Times& finished) noexcept;
};

/// When an item was read, and when it was due.
struct Stamp {
  Nanos read = 0;
  Nanos due = kUnpaced;
  bool measured = true;

  bool operator==(const Stamp&) const = default;
};

/// Consecutive results whose latencies count from the same stamp.
struct ResultRun {
  Stamp stamp;
  std::uint64_t count = 0;
};

// NOLINTBEGIN(misc-no-recursion): the recorder of a query's results has none of its own
class Recorder {
 public:
  explicit Recorder(Nanos trace_interval)
      : trace_interval_(trace_interval), row_end_(trace_interval) {}

  /// Records a batch that left the sink at `now`. The batch's first `warmup_items` stay out of the
  /// summary.
  [[gnu::noinline]] void record(Nanos now, std::span<const Span> spans, std::uint64_t warmup_items);
  /// Records a batch that was read all at once, past the warm-up. `due` may be kUnpaced.
  [[gnu::always_inline]] void record_whole(Nanos now, Nanos read, Nanos due, std::uint64_t items) {
    count_batch(now);
    open_.latency.add(now - read, items);
    if (due != kUnpaced) record_response(now - due, now - read, items);
  }
  /// Records a batch whose times are those of its results, of which it may have any number. Its
  /// last item was read at `last_read`, and the first `warmup_items` of its items are within the
  /// warm-up.
  [[gnu::always_inline]] void record_caused(Nanos now, std::span<const ResultRun> runs,
                                            Nanos last_read, std::uint64_t items,
                                            std::uint64_t warmup_items) {
    count_batch(now);
    if (batches_ == 1) first_transit_ = now - last_read;
    if (warmup_items == 0) longest_transit_ = std::max(longest_transit_, now - last_read);
    // Items are counted as the entries of the histograms plus the unsampled ones. Those two counts
    // therefore take the difference between items and results, modulo 2^64.
    unsampled_items_ += items;
    unsampled_warmup_items_ += warmup_items;
    for (const auto& [stamp, count] : runs) {
      Times& times = stamp.measured ? open_ : open_warmup_;
      times.latency.add(now - stamp.read, count);
      if (stamp.due != kUnpaced) times.response.add(now - stamp.due, count);
      unsampled_items_ -= count;
      if (!stamp.measured) unsampled_warmup_items_ -= count;
    }
  }
  /// Counts a batch whose times stay out of the histograms. The batch counts in the trace interval
  /// that is open.
  [[gnu::always_inline]] void count_unsampled(std::uint64_t items,
                                              std::uint64_t warmup_items = 0) noexcept {
    ++batches_;
    unsampled_items_ += items;
    if (warmup_items != 0) unsampled_warmup_items_ += warmup_items;
  }
  /// Notes that a batch left the sink at `now`, which may close trace intervals.
  [[gnu::always_inline]] void note_sink(Nanos now) {
    if (now >= next_event_) [[unlikely]] {
      advance_to(now);
    }
    last_sink_ = now;
  }

  /// Fetches the cache lines that recording a batch writes, all but its histogram's bucket.
  void prefetch() const noexcept {
    __builtin_prefetch(&batches_, 1);
    __builtin_prefetch(&open_, 1);
  }

  /// Call this for a stream whose results are not its batches. The batches then give the counts,
  /// and record_results() gives every latency.
  void expect_results();
  void record_results(Nanos now, std::span<const ResultRun> runs);
  /// Call this when the last result has left the sink.
  void end_results(Nanos now);
  [[nodiscard]] bool awaits_results() const noexcept { return awaits_results_; }
  [[nodiscard]] const Recorder* results() const noexcept { return results_.get(); }

  /// Closes the trace intervals that ended before `now`.
  void trace_to(Nanos now) {
    while (now > row_end_) close_row(row_end_);
  }
  /// Closes the present interval at `end`.
  void close_row(Nanos end);
  /// Returns whether closing at `end` would give a row of some length, or with items in it.
  [[nodiscard]] bool row_pending(Nanos end) const noexcept {
    return end > row_start_ || batches_ != closed_batches_;
  }
  /// Makes each row keep its histograms, because the percentiles of several sources do not add up.
  void keep_times() noexcept { keeps_times_ = true; }
  [[nodiscard]] std::vector<SinkRow> take_rows() { return std::exchange(rows_, {}); }

  [[nodiscard]] std::uint64_t batches() const noexcept { return batches_; }
  [[nodiscard]] Nanos last_sink() const noexcept { return last_sink_; }
  /// Returns the longest time that a paced batch past the warm-up took from its last read to the
  /// sink.
  [[nodiscard]] Nanos longest_transit() const noexcept { return longest_transit_; }
  /// Returns the time from last read to sink of the first batch to finish, which found the pipeline
  /// empty.
  [[nodiscard]] Nanos first_transit() const noexcept { return first_transit_; }
  [[nodiscard]] Totals totals() const noexcept;
  /// Describes what finished in the `window` before `now`. The window is at most an hour, or else
  /// reaches back to time 0.
  [[nodiscard]] Reading reading(Nanos now, Nanos window) const noexcept;
  /// Adds the times of the sampled items past the warm-up to `into`.
  void summarise(Times& into) const noexcept;
  /// Counts all items past the warm-up.
  [[nodiscard]] std::uint64_t measured_items() const noexcept {
    return measured_.latency.count() + open_.latency.count() + unsampled_items_ -
           unsampled_warmup_items_;
  }

 private:
  [[gnu::noinline, gnu::cold]] void advance_to(Nanos now);
  [[gnu::noinline]] void record_response(Nanos response, Nanos transit, std::uint64_t items) {
    open_.response.add(response, items);
    if (transit > longest_transit_) [[unlikely]] {
      longest_transit_ = transit;
    }
  }
  [[gnu::always_inline]] void count_batch(Nanos now) {
    note_sink(now);
    ++batches_;
  }

  // The members that each batch changes come first, so that they take few cache lines.
  std::uint64_t batches_ = 0;
  Nanos last_sink_ = 0;
  std::uint64_t unsampled_items_ = 0;
  Nanos next_event_ = 0;
  Times open_;
  Nanos first_transit_ = 0;
  Nanos longest_transit_ = 0;
  std::uint64_t unsampled_warmup_items_ = 0;
  Times open_warmup_;
  Times measured_;
  Totals closed_;
  std::uint64_t closed_batches_ = 0;
  Nanos trace_interval_;
  Nanos row_start_ = 0;
  Nanos row_end_;
  bool keeps_times_ = false;
  std::vector<SinkRow> rows_;
  History fine_{1'000'000, 61'000};
  History coarse_{1'000'000'000, 3'700};
  std::unique_ptr<Recorder> results_;
  bool awaits_results_ = false;
};
// NOLINTEND(misc-no-recursion)

}  // namespace spb::detail
