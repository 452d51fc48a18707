#include "harness/core/summary.hpp"

#include <algorithm>
#include <string>
#include <utility>

namespace spb::detail {
namespace {

std::string name_prefix(const Stream& stream) {
  return stream.name().empty() ? "" : stream.name() + ": ";
}

/// Returns the start of the measured span. Warm-up batches that are still queued at the first
/// measured read take up time without being counted, and would lower the throughput by the depth of
/// the queues. The span therefore starts when they have left the sink, unless that leaves less than
/// half a batch's time.
UsageSample measured_from(ChainStream& stream) {
  const std::optional<UsageSample>& drained = stream.sink_stage().warmup_drained();
  const Nanos latest = stream.sink_stage().with_recorder([](const Recorder& recorder, Nanos) {
    return recorder.last_sink() - (recorder.first_transit() / 2);
  });
  return drained && drained->time < latest ? *drained
                                           : stream.source_stage().totals().first_measured_read;
}

void add_stage_times(Summary& summary, ChainStream& stream) {
  SinkStage& sink_stage = stream.sink_stage();
  summary.stages = stream.stage_times();
  summary.batch_times = sink_stage.paths().take_batch_times();
  summary.splits = sink_stage.paths().splits();
  summary.stretch = sink_stage.timeline()->stretch();
  summary.slowest = sink_stage.timeline()->slowest();
  summary.arrival_wait = stream.source_stage().with_batcher(
      [](const Batcher& batcher, Nanos now) { return batcher.waited(now); });
}

void add_source(Summary& whole, const Summary& part) {
  whole.items += part.items;
  whole.warmup_items += part.warmup_items;
  whole.batches += part.batches;
  if (const auto results = part.figures.find("results"); results != part.figures.end())
    std::get<std::uint64_t>(whole.figures["results"]) += std::get<std::uint64_t>(results->second);
  if (const auto routes = part.figures.find("routes_keys"); routes != part.figures.end())
    whole.figures.insert(*routes);
  whole.bytes_in += part.bytes_in;
  whole.from = std::ranges::min(whole.from, part.from, {}, &UsageSample::time);
  whole.to = std::ranges::max(whole.to, part.to, {}, &UsageSample::time);
  whole.digest = mix(whole.digest) ^ part.digest;
  whole.arrivals.paced |= part.arrivals.paced;
  whole.arrivals.backlog_max = std::max(whole.arrivals.backlog_max, part.arrivals.backlog_max);
  whole.arrivals.backlog_end += part.arrivals.backlog_end;
  whole.times.merge(part.times);
  whole.splits.merge(part.splits);
  whole.arrival_wait =
      whole.stages.empty() ? part.arrival_wait : std::min(whole.arrival_wait, part.arrival_wait);
  if (whole.stages.empty()) {
    whole.stages = part.stages;
    return;
  }
  if (whole.stages.size() != part.stages.size()) {
    throw InputError("-latency-monitor needs the same operators for every source");
  }
  for (std::size_t i = 0; i < part.stages.size(); ++i) whole.stages[i].merge(part.stages[i]);
}

}  // namespace

void check_item_counts(ChainStream& stream) {
  const SourceStage& source_stage = stream.source_stage();
  const std::uint64_t out = stream.average().items;
  if (out != source_stage.totals().items) {
    throw WrongOutput(name_prefix(stream) +
                      "the PPI lost items: " + std::to_string(source_stage.totals().items) +
                      " went in and " + std::to_string(out) + " came out");
  }
  if (!source_stage.ended()) {
    throw WrongOutput(name_prefix(stream) + "the PPI returned after " + std::to_string(out) +
                      " items, before the end of the stream");
  }
}

std::unique_ptr<Summary> summarise(ChainStream& stream, Context& context) {
  auto summary = std::make_unique<Summary>();
  const SourceTotals& totals = stream.source_stage().totals();
  bool is_empty_adapter_input = false;
  stream.sink_stage().with_recorder([&](const Recorder& recorder, Nanos) {
    is_empty_adapter_input = recorder.results() != nullptr && totals.items == 0;
    recorder.summarise(summary->times);
    summary->items = recorder.measured_items();
    summary->to = {.time = recorder.last_sink(), .usage = stream.sink_stage().usage_at_end()};
    summary->longest_transit = recorder.longest_transit();
    summary->shortest_transit = recorder.first_transit();
  });
  if (is_empty_adapter_input) {
    summary->from = summary->to;
    summary->nthreads = stream.settings().nthreads;
    summary->digest = stream.sink_stage().close();
    return summary;
  }
  if (totals.items == 0 && stream.name().empty()) throw InputError("the input has no items");
  if (totals.items == 0)
    throw InputError(name_prefix(stream) + "no item was read before the run's end");
  summary->arrivals = stream.source_stage().with_batcher(
      [](const Batcher& batcher, Nanos) { return batcher.totals(); });
  if (summary->items == 0) {
    const std::string advice =
        summary->arrivals.backlog_end != 0
            ? "The offered rate was not sustained: lower it, or lengthen -duration."
            : "Shorten -warmup, or lengthen the run with -items or -duration.";
    context.halt.raise(
        Failure::Kind::failed,
        name_prefix(stream) + "all " + std::to_string(totals.items) +
            " items that were read fell within the warm-up, so nothing was measured. " + advice);
    return nullptr;
  }
  if (summary->times.latency.count() != 0) summary->shortest_transit = summary->times.latency.min();
  if (const auto results = stream.sink_stage().results()) summary->figures["results"] = *results;
  summary->warmup_items = totals.items - summary->items;
  summary->batches = totals.batches - totals.warmup_batches;
  summary->bytes_in = totals.measured_bytes;
  summary->largest_batch = totals.largest_batch;
  summary->from = measured_from(stream);
  summary->nthreads = stream.settings().nthreads;
  summary->operators = stream.operators().size();
  summary->serial_operators =
      summary->operators - static_cast<std::size_t>(std::ranges::count_if(
                               stream.operators(), &OperatorHandle::replicable));
  summary->replicable = stream.scales();
  if (stream.config().routes_keys &&
      std::ranges::any_of(stream.operators(), &OperatorHandle::divisible))
    summary->figures["routes_keys"] = std::uint64_t{1};
  summary->in_flight_at_end = totals.in_flight_at_end;
  if (stream.config().time_operators) add_stage_times(*summary, stream);
  summary->preset = stream.preset();
  summary->digest = stream.sink_stage().close();
  return summary;
}

std::unique_ptr<Summary> combine(std::vector<std::unique_ptr<Summary>> sources) {
  if (sources.size() == 1) return std::move(sources.front());
  auto whole = std::make_unique<Summary>();
  const Summary& first = *sources.front();
  whole->from = first.from;
  whole->nthreads = first.nthreads;
  whole->operators = first.operators;
  whole->serial_operators = first.serial_operators;
  whole->replicable = first.replicable;
  for (const auto& each : sources) add_source(*whole, *each);
  whole->sources = std::move(sources);
  return whole;
}

}  // namespace spb::detail
