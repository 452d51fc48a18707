#include "harness/tracer.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace spb::detail {

void Tracer::sample() { collect(false); }
void Tracer::finish() { collect(true); }

std::vector<TraceRow> Tracer::take_rows() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(rows_, {});
}

/// When the stream ended, if it has. The PPI may take a while longer to stop its threads.
std::optional<Nanos> Tracer::natural_end() {
  Inlet& inlet = stream_->inlet();
  if (!inlet.ended() || context_->halt.raised()) return std::nullopt;
  const Nanos timed =
      inlet.with_batcher([](const Batcher& batcher, Nanos) { return batcher.timed_end(); });
  return stream_->outlet().with_recorder(
      [&](const Recorder& recorder, Nanos) -> std::optional<Nanos> {
        if (recorder.batches() != inlet.issued().batches) return std::nullopt;
        return std::max(recorder.last_sink(), timed);
      });
}

void Tracer::collect(bool last) {
  const std::scoped_lock lock(mutex_);
  if (finished_ || !context_->started()) return;
  finished_ = last;
  const std::optional<Nanos> natural = natural_end();

  Nanos end = 0;
  Nanos last_sink = 0;
  bool partial = false;
  const auto sink_rows = stream_->outlet().with_recorder([&](Recorder& recorder, Nanos now) {
    end = natural.value_or(now);
    last_sink = recorder.last_sink();
    recorder.trace_to(end);
    partial = last && recorder.row_pending(end);
    if (partial) recorder.close_row(end);
    return recorder.take_rows();
  });
  const auto arrival_rows = stream_->inlet().with_batcher([&](Batcher& batcher, Nanos) {
    batcher.trace_to(end);
    if (partial) batcher.close_row(end);
    return batcher.take_rows();
  });
  std::ranges::copy(sink_rows, std::back_inserter(sink_rows_));
  std::ranges::copy(arrival_rows, std::back_inserter(arrival_rows_));

  CpuSample sample{.time = context_->now(), .cpu = context_->process.cpu_time()};
  if (natural == last_sink && last_sink > sampled_.time) {
    sample = {.time = last_sink, .cpu = stream_->outlet().cpu_at_end()};
  }
  sample.cpu -= stream_->inlet().cpu_at_start();
  join(sample);
  if (!last) context_->process.find_threads();
}

void Tracer::join(const CpuSample& sample) {
  const std::optional<std::uint64_t> resident = resident_bytes();
  for (; !sink_rows_.empty() && !arrival_rows_.empty();
       sink_rows_.pop_front(), arrival_rows_.pop_front()) {
    const SinkRow& sink = sink_rows_.front();
    TraceRow row{.sink = sink,
                 .arrival = arrival_rows_.front(),
                 .cpu_percent = std::nullopt,
                 .resident_bytes = resident};
    if (sample.time > sampled_.time && sink.length > 0) {
      // A sample comes a little after its interval's end, so the CPU time then is interpolated.
      const double share = static_cast<double>(sink.end - sampled_.time) /
                           static_cast<double>(sample.time - sampled_.time);
      const double cpu = static_cast<double>(sampled_.cpu) +
                         (std::max(share, 0.0) * static_cast<double>(sample.cpu - sampled_.cpu));
      // The clocks are read microseconds apart, which shows in an interval that is as short.
      const double busy = (cpu - cpu_at_row_start_) / static_cast<double>(sink.length);
      row.cpu_percent = 100 * std::clamp(busy, 0.0, cores_);
      cpu_at_row_start_ = cpu;
    }
    rows_.push_back(row);
  }
  sampled_ = sample;
}

}  // namespace spb::detail
