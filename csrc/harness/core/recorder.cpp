#include "harness/core/recorder.hpp"

#include <algorithm>

namespace spb::detail {
namespace {

void add_times(Totals& totals, const Times& times) noexcept {
  totals.timed_items += times.latency.count();
  totals.paced_items += times.response.count();
  totals.latency_ns += static_cast<double>(times.latency.sum());
  totals.response_ns += static_cast<double>(times.response.sum());
}

}  // namespace

void SinkRow::describe(const Times& finished) noexcept {
  if (finished.latency.count() != 0) {
    latency_mean_ns = finished.latency.mean();
    latency_p99_ns = finished.latency.quantile(0.99);
  }
  if (finished.response.count() != 0) {
    response_mean_ns = finished.response.mean();
    response_p99_ns = finished.response.quantile(0.99);
  }
}

void Recorder::record(Nanos now, std::span<const Span> spans, std::uint64_t warmup_items) {
  count_batch(now);
  const Nanos transit = now - spans.back().read;
  if (batches_ == 1) first_transit_ = transit;
  if (warmup_items == 0) longest_transit_ = std::max(longest_transit_, transit);
  for (const Span& span : spans) {
    // Each item goes into only one pair of histograms. The two pairs are summed when the interval
    // closes.
    Times& times = warmup_items == 0 ? open_ : open_warmup_;
    warmup_items -= std::min(warmup_items, span.count);
    times.latency.add(now - span.read, span.count);
    if (span.first_due == kUnpaced) continue;
    if (span.count == 1) {
      times.response.add(now - span.first_due);
    } else {
      times.response.add_range(now - span.last_due, now - span.first_due, span.count);
    }
  }
}

void Recorder::expect_results() {
  results_ = std::make_unique<Recorder>(trace_interval_);
  awaits_results_ = true;
}

void Recorder::record_results(Nanos now, std::span<const ResultRun> runs) {
  trace_to(now);  // This closes the rows of both recorders, so that they stay in step.
  for (const auto& [stamp, count] : runs) {
    const Span span{
        .read = stamp.read, .first_due = stamp.due, .last_due = stamp.due, .count = count};
    results_->record(now, {&span, 1}, stamp.measured ? 0 : count);
  }
}

void Recorder::end_results(Nanos now) {
  trace_to(now);
  last_sink_ = now;
  awaits_results_ = false;
}

// NOLINTBEGIN(misc-no-recursion)
void Recorder::advance_to(Nanos now) {
  trace_to(now);
  const Totals so_far = totals();
  fine_.note(now, so_far);
  coarse_.note(now, so_far);
  next_event_ = std::min(fine_.next_tick(), row_end_ + 1);
}

void Recorder::close_row(Nanos end) {
  const Totals before = std::exchange(closed_, totals());
  measured_.merge(open_);
  open_.merge(open_warmup_);
  SinkRow row;
  row.end = end;
  row.length = end - row_start_;
  row.batches = batches_ - closed_batches_;
  row.items = closed_.items - before.items;
  row.describe(open_);
  if (results_) {
    results_->close_row(end);
    SinkRow of_results = std::move(results_->take_rows().back());
    of_results.items = row.items;
    of_results.batches = row.batches;
    row = std::move(of_results);
  }
  if (keeps_times_ && row.items != 0) row.times = std::make_shared<Times>(open_);
  rows_.push_back(std::move(row));
  for (Times* times : {&open_, &open_warmup_}) {
    times->latency.clear();
    times->response.clear();
  }
  closed_batches_ = batches_;
  row_start_ = end;
  row_end_ += trace_interval_;
}

Totals Recorder::totals() const noexcept {
  Totals sum = closed_;
  add_times(sum, open_);
  add_times(sum, open_warmup_);
  sum.items = sum.timed_items + unsampled_items_;
  return sum;
}

Reading Recorder::reading(Nanos now, Nanos window) const noexcept {
  const Totals present = totals();
  Totals before;
  Nanos start = 0;
  if (window < now) {
    const History& history = window <= to_nanos(60) ? fine_ : coarse_;
    start = history.floor(now - window);
    before = history.at(start, present);
  }
  Reading reading = results_ ? results_->reading(now, window) : Reading{};
  reading.items = present.items - before.items;
  reading.throughput =
      static_cast<double>(reading.items) / to_seconds(std::max<Nanos>(now - start, 1));
  const std::uint64_t timed = present.timed_items - before.timed_items;
  if (results_ || timed == 0) return reading;
  reading.latency_ms = (present.latency_ns - before.latency_ns) / static_cast<double>(timed) / 1e6;
  if (const std::uint64_t paced = present.paced_items - before.paced_items; paced != 0) {
    reading.response_ms =
        (present.response_ns - before.response_ns) / static_cast<double>(paced) / 1e6;
  }
  return reading;
}

// NOLINTEND(misc-no-recursion)

void Recorder::summarise(Times& into) const noexcept {
  into.merge(measured_);
  into.merge(open_);
}

}  // namespace spb::detail
