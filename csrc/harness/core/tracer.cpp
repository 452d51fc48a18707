#include "harness/core/tracer.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

namespace spb::detail {
namespace {

// The kernel counts CPU time in hundredths of a second, so samples that are closer would be noise.
constexpr Nanos kDisturbanceGap = 95'000'000;

}  // namespace

Tracer::Tracer(std::span<ChainStream* const> streams, Context& context)
    : context_(&context),
      cores_(static_cast<double>(allowed_cpus().size())),
      sources_(streams.size()) {
  for (std::size_t i = 0; i < streams.size(); ++i) {
    sources_[i].stream = streams[i];
    if (streams.size() == 1) break;
    streams[i]->sink_stage().with_recorder(
        [](Recorder& recorder, Nanos) { recorder.keep_times(); });
  }
}

void Tracer::sample() { collect(false); }
void Tracer::finish() { collect(true); }

void Tracer::end_warmup() {
  const std::scoped_lock lock(mutex_);
  if (!finished_) sample_disturbance(true);
}

TraceRows Tracer::take_rows() {
  const std::scoped_lock lock(mutex_);
  TraceRows taken{.whole = std::exchange(rows_, {}), .by_source = {}};
  if (sources_.size() == 1) return taken;
  for (SourceRows& source : sources_) taken.by_source.push_back(std::exchange(source.rows, {}));
  return taken;
}

/// Returns when the stream ended, if it has. The PPI may take a while longer to stop its threads.
std::optional<Nanos> Tracer::end_time(ChainStream& stream) {
  SourceStage& source_stage = stream.source_stage();
  if (!source_stage.ended() || context_->halt.raised()) return std::nullopt;
  const Nanos timed =
      source_stage.with_batcher([](const Batcher& batcher, Nanos) { return batcher.timed_end(); });
  return stream.sink_stage().with_recorder(
      [&](const Recorder& recorder, Nanos) -> std::optional<Nanos> {
        if (recorder.batches() != source_stage.totals().batches || recorder.awaits_results())
          return std::nullopt;
        return std::max(recorder.last_sink(), timed);
      });
}

void Tracer::collect(bool last) {
  const std::scoped_lock lock(mutex_);
  if (finished_ || !context_->started()) return;
  finished_ = last;
  Nanos all_ended_at = 0;  // This becomes kNever if any stream is still running.
  for (SourceRows& source : sources_) {
    source.end = end_time(*source.stream);
    all_ended_at = std::max(all_ended_at, source.end.value_or(kNever));
  }

  UsageSample last_sink;
  for (SourceRows& source : sources_) {
    Nanos end = 0;
    bool partial = false;
    SinkStage& sink_stage = source.stream->sink_stage();
    const auto sink_rows = sink_stage.with_recorder([&](Recorder& recorder, Nanos now) {
      end = all_ended_at != kNever ? all_ended_at : now;
      if (recorder.last_sink() > last_sink.time) {
        last_sink = {.time = recorder.last_sink(), .usage = sink_stage.usage_at_end()};
      }
      recorder.trace_to(end);
      partial = last && recorder.row_pending(end);
      if (partial) recorder.close_row(end);
      return recorder.take_rows();
    });
    const auto arrival_rows =
        source.stream->source_stage().with_batcher([&](Batcher& batcher, Nanos) {
          batcher.trace_to(end);
          if (partial) batcher.close_row(end);
          return batcher.take_rows();
        });
    std::ranges::copy(sink_rows, std::back_inserter(source.sink_rows));
    std::ranges::copy(arrival_rows, std::back_inserter(source.arrival_rows));
  }

  UsageSample sample{.time = context_->now(), .usage = context_->process.usage()};
  if (all_ended_at == last_sink.time && last_sink.time > sampled_.time)
    sample = std::move(last_sink);
  sample.usage = sample.usage - context_->usage_at_start();
  const std::size_t earlier_rows = rows_.size();
  join(sample);
  if (!last) context_->process.find_threads();
  if (last || context_->now() - disturbance_sampled_at_ >= kDisturbanceGap) {
    sample_disturbance(false);
    share_out_disturbance(std::span(rows_).subspan(earlier_rows));
  }
}

void Tracer::sample_disturbance(bool restart) {
  const OwnCpu own_cpu = context_->process.own_cpu();
  disturbance_sampled_at_ = context_->now();
  if (const auto since = context_->disturbance.sample(disturbance_sampled_at_, own_cpu)) {
    unreported_.span += since->span;
    unreported_.other_cpu += since->other_cpu;
    unreported_.steal += since->steal;
    unreported_.throttled += since->throttled;
    unreported_.stopped += since->stopped;
  }
  if (auto& pinned = context_->disturbance_of_pinned)
    pinned->sample(disturbance_sampled_at_, own_cpu);
  context_->sample_threads(restart);
}

/// Several rows close at once after a stop. Each then has the same rates, and its share of the
/// stop.
void Tracer::share_out_disturbance(std::span<TraceRow> rows) {
  Nanos length = 0;
  for (const TraceRow& row : rows) length += row.sink.length;
  const bool whole_run = unreported_.span == disturbance_sampled_at_;
  if (length == 0 || (unreported_.span < kDisturbanceGap && !whole_run)) return;
  for (TraceRow& row : rows) {
    row.disturbance = unreported_;
    row.disturbance->stopped =
        static_cast<Nanos>(static_cast<Wide>(unreported_.stopped) *
                           static_cast<Wide>(row.sink.length) / static_cast<Wide>(length));
  }
  unreported_ = {};
}

TraceRow Tracer::SourceRows::pop_row() {
  TraceRow row;
  row.sink = std::move(sink_rows.front());
  row.arrival = arrival_rows.front();
  sink_rows.pop_front();
  arrival_rows.pop_front();
  return row;
}

TraceRow Tracer::add_up_sources() {
  const auto add = []<class T>(std::optional<T>& sum, const std::optional<T>& part) {
    if (part) sum = sum.value_or(0) + *part;
  };
  TraceRow whole;
  const auto times = std::make_unique<Times>();
  for (SourceRows& source : sources_) {
    TraceRow row = source.pop_row();
    whole.sink.end = row.sink.end;
    whole.sink.length = row.sink.length;
    // The source ended before this row.
    if (source.end && *source.end <= row.sink.end - row.sink.length) continue;
    whole.sink.items += row.sink.items;
    whole.sink.batches += row.sink.batches;
    if (const auto own = std::exchange(row.sink.times, nullptr)) times->merge(*own);
    add(whole.arrival.target_frequency, row.arrival.target_frequency);
    add(whole.arrival.backlog, row.arrival.backlog);
    source.rows.push_back(std::move(row));
  }
  whole.sink.describe(*times);
  return whole;
}

void Tracer::join(const UsageSample& sample) {
  const std::optional<std::uint64_t> resident = resident_bytes();
  while (std::ranges::all_of(sources_, &SourceRows::has_row)) {
    TraceRow row = sources_.size() == 1 ? sources_.front().pop_row() : add_up_sources();
    row.resident_bytes = resident;
    const SinkRow& sink = row.sink;
    if (sample.time > sampled_.time && sink.length > 0) {
      // A sample comes a little after its interval's end, so the usage at the end is interpolated.
      const double share = static_cast<double>(sink.end - sampled_.time) /
                           static_cast<double>(sample.time - sampled_.time);
      const auto at_end = [share](std::int64_t before, std::int64_t after) {
        return static_cast<double>(before) +
               (std::max(share, 0.0) * static_cast<double>(after - before));
      };
      const double cpu = at_end(sampled_.usage.cpu, sample.usage.cpu);
      std::optional<double> energy;
      if (sampled_.usage.energy_uj && sample.usage.energy_uj) {
        energy = at_end(*sampled_.usage.energy_uj, *sample.usage.energy_uj);
      }
      // A counter that stands still, as in a virtual machine, has measured nothing.
      if (const auto before = std::exchange(energy_at_row_start_, energy);
          before && energy && *energy > *before) {
        row.power_w = (*energy - *before) / 1e6 / to_seconds(sink.length);
      }
      // The clocks are read microseconds apart. In an interval that short the ratio can leave its
      // range, so it is clamped.
      const double busy = (cpu - cpu_at_row_start_) / static_cast<double>(sink.length);
      row.cpu_percent = 100 * std::clamp(busy, 0.0, cores_);
      cpu_at_row_start_ = cpu;
    }
    rows_.push_back(row);
  }
  sampled_ = sample;
}

}  // namespace spb::detail
