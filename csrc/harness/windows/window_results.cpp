// The half of WindowStream that writes results and times them. window_stream.cpp admits batches.
#include <algorithm>

#include "harness/windows/window_stream.hpp"

namespace spb::detail {

void WindowStream::note_watermark(Time watermark) noexcept {
  if (windows_.by_count || is_live_ || watermark == kEndOfTime) return;
  guarded(*context_, "the query", [&] {
    if (times_) times_->note_watermark(watermark);
    const std::scoped_lock lock(lock_);
    watermarks_.add(watermark, {.read = context_->now()});
  });
}

void WindowStream::add_run(const Stamp* stamp, std::uint64_t count, Time window_end) {
  results_ += stamp == nullptr || stamp->measured ? count : 0;
  if (stamp == nullptr) return;
  if (runs_.empty() || runs_.back().stamp != *stamp) {
    runs_.push_back({.stamp = *stamp, .count = 0});
    if (times_) run_ends_.push_back(window_end);
  }
  runs_.back().count += count;
}

/// The caller holds `lock_`.
void WindowStream::add_window(Time end, std::uint64_t count) {
  const Stamp* stamp = triggers_.find(end);
  add_run(stamp, count, end);
  const Stamp* sent = watermarks_.find(end);
  if (sent == nullptr || stamp == nullptr || !stamp->measured) return;
  if (delays_.empty() || delays_.back().stamp != *sent)
    delays_.push_back({.stamp = *sent, .count = 0});
  delays_.back().count += count;
}

void WindowStream::find_time_triggers(const RowBuffer& results) {
  const RowHeaders headers = results.headers();
  const std::scoped_lock lock(lock_);
  for (std::size_t first = 0, row = 1; row <= headers.size(); ++row) {
    if (row == headers.size() || headers[row].at != headers[first].at) {
      add_window(headers[first].at + results.length, row - first);
      first = row;
    }
  }
}

void WindowStream::find_count_triggers(const RowBuffer& results, BatchHandle cause) {
  const RowHeaders headers = results.headers();
  std::optional<Stamps> stamps;
  if (cause) stamps.emplace(static_cast<const Slot&>(*cause));
  for (std::size_t row = 0; row < headers.size(); ++row) {
    if (headers[row].item == RowHeader::kNoItem) {
      add_run(nullptr);
    } else if (stamps && headers[row].item < cause->size()) {
      const Stamp stamp = stamps->of(headers[row].item);
      add_run(&stamp);
    } else {
      throw WrongOutput("the PPI emitted a count window without the batch that closed it");
    }
  }
}

/// Returns the time at which the runs were recorded.
Nanos WindowStream::record_runs() {
  return input_->sink_stage().with_recorder([&](Recorder& recorder, Nanos now) {
    recorder.record_results(now, runs_);
    for (const auto& [sent, count] : delays_) output_delay_->add(now - sent.read, count);
    return now;
  });
}

void WindowStream::clear_runs() noexcept {
  runs_.clear();
  run_ends_.clear();
  delays_.clear();
}

void WindowStream::emit(const RowBuffer& results, BatchHandle cause) noexcept {
  if (results.headers().size() == 0) return;
  guarded(*context_, "the sink", [&] {
    if (is_live_) {
      sink_->write(results);
      return;
    }
    clear_runs();
    const bool follows_record =
        cause && !pipeline_.empty() && results.headers()[0].item != RowHeader::kNoItem;
    windows_.by_count || follows_record ? find_count_triggers(results, cause)
                                        : find_time_triggers(results);
    const auto write = [&] {
      sink_->write(results);
      return record_runs();
    };
    times_
        ? times_->emit(times_->path_of(results), results.headers().size(), runs_, run_ends_, write)
        : void(write());
  });
}

void WindowStream::format(const SortedShare& share, bool serial, FormattedResults& out) noexcept {
  out.clear();
  const auto work = [&] { sink_->format(share, out); };
  guarded(*context_, "the sink",
          [&] { times_ ? times_->format(share, serial, out, work) : work(); });
}

void WindowStream::emit_formatted(const FormattedResults& results) noexcept {
  if (results.windows.empty()) return;
  guarded(*context_, "the sink", [&] {
    clear_runs();
    std::size_t count = 0;
    for (const std::scoped_lock lock(lock_); const auto& window : results.windows) {
      add_window(window.end, window.results);
      count += window.results;
    }
    const auto write = [&] {
      sink_->write_formatted(results);
      return record_runs();
    };
    times_ ? times_->emit(results.path, count, runs_, run_ends_, write) : void(write());
  });
}

void WindowStream::emitted_to(Time watermark) noexcept {
  if (windows_.by_count) return;
  if (times_) times_->forget_to(watermark);
  const std::scoped_lock lock(lock_);
  triggers_.forget_to(watermark);
  watermarks_.forget_to(watermark);
}

std::optional<Stamp> WindowStream::trigger_of(Time window_end) {
  const std::scoped_lock lock(lock_);
  if (window_end <= forgotten_to_) {
    throw WrongOutput("the program wrote a result whose window ended before the last " +
                      std::to_string(kMostTriggers) +
                      " windows did, which is too late to be timed");
  }
  const Stamp* stamp = triggers_.find(window_end);
  return stamp != nullptr ? std::optional(*stamp) : std::nullopt;
}

void WindowStream::forget_old_triggers() {
  const std::scoped_lock lock(lock_);
  forgotten_to_ = std::max(forgotten_to_, triggers_.keep_latest(kMostTriggers));
}

void WindowStream::end() noexcept {
  ended_ = true;
  guarded(*context_, "the sink", [&] { input_->sink_stage().end_results(); });
}

void WindowStream::complete(Summary& summary) {
  if (!ended_) throw WrongOutput("the PPI returned without flushing the open windows");
  summary.figures["results"] = results_;
  summary.figures["late_records"] = late_records_;
  if (output_delay_->count() != 0)
    summary.figures["output_delay_p99_ms"] = output_delay_->quantile(0.99) / 1e6;
  summary.operators = 2;  // The steps before the windows count as one, and the windows as another.
  if (!summary.stages.empty()) times_->complete(summary);
  summary.times.latency.clear();
  summary.times.response.clear();
  input_->sink_stage().with_recorder(
      [&](const Recorder& recorder, Nanos) { recorder.results()->summarise(summary.times); });
}

}  // namespace spb::detail
