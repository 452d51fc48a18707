#include "harness/core/summary.hpp"

#include <algorithm>
#include <string>
#include <utility>

namespace spb::detail {
namespace {

std::string whose(const Stream& stream) {
  return stream.name().empty() ? "" : stream.name() + ": ";
}

/// Warm-up batches that are still in the queues at the first measured read would take up time in
/// which they are not counted, and so lower the throughput by the depth of the queues. The span
/// then starts when they are out, unless that leaves less than half a batch's time.
Moment measured_from(ChainStream& stream) {
  const std::optional<Moment>& drained = stream.outlet().warmup_drained();
  const Nanos latest = stream.outlet().with_recorder([](const Recorder& recorder, Nanos) {
    return recorder.last_sink() - (recorder.first_transit() / 2);
  });
  return drained && drained->time < latest ? *drained : stream.inlet().issued().first_measured_read;
}

void add_source(Summary& whole, const Summary& part) {
  whole.items += part.items;
  whole.warmup_items += part.warmup_items;
  whole.batches += part.batches;
  whole.bytes_in += part.bytes_in;
  whole.from = std::ranges::min(whole.from, part.from, {}, &Moment::time);
  whole.to = std::ranges::max(whole.to, part.to, {}, &Moment::time);
  whole.digest = mix(whole.digest) ^ part.digest;
  whole.arrivals.paced |= part.arrivals.paced;
  whole.arrivals.backlog_max = std::max(whole.arrivals.backlog_max, part.arrivals.backlog_max);
  whole.arrivals.backlog_end += part.arrivals.backlog_end;
  whole.times.merge(part.times);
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

void check_conservation(ChainStream& stream) {
  const Inlet& inlet = stream.inlet();
  const std::uint64_t out = stream.average().items;
  if (out != inlet.issued().items) {
    throw WrongOutput(whose(stream) +
                      "the PPI lost items: " + std::to_string(inlet.issued().items) +
                      " went in and " + std::to_string(out) + " came out");
  }
  if (!inlet.ended()) {
    throw WrongOutput(whose(stream) + "the PPI returned after " + std::to_string(out) +
                      " items, before the end of the stream");
  }
}

std::unique_ptr<Summary> summarise(ChainStream& stream, Context& context) {
  auto summary = std::make_unique<Summary>();
  const Issued& issued = stream.inlet().issued();
  bool is_empty_query = false;
  stream.outlet().with_recorder([&](const Recorder& recorder, Nanos) {
    is_empty_query = recorder.results() != nullptr && issued.items == 0;
    recorder.summarise(summary->times);
    summary->to = {.time = recorder.last_sink(), .spent = stream.outlet().spent_at_end()};
    summary->longest_transit = recorder.longest_transit();
  });
  summary->items = summary->times.latency.count();
  if (is_empty_query) {
    summary->from = summary->to;
    summary->nthreads = stream.settings().nthreads;
    summary->digest = stream.outlet().close();
    return summary;
  }
  if (issued.items == 0 && stream.name().empty()) throw InputError("the input has no items");
  if (issued.items == 0) throw InputError(whose(stream) + "no item was read before the run's end");
  summary->arrivals =
      stream.inlet().with_batcher([](const Batcher& batcher, Nanos) { return batcher.totals(); });
  if (summary->items == 0) {
    const std::string advice =
        summary->arrivals.backlog_end != 0
            ? "The offered rate was not sustained: lower it, or lengthen -duration."
            : "Shorten -warmup, or lengthen the run with -items or -duration.";
    context.halt.raise(
        Failure::Kind::failed,
        whose(stream) + "all " + std::to_string(issued.items) +
            " items that were read fell within the warm-up, so nothing was measured. " + advice);
    return nullptr;
  }
  summary->shortest_transit = summary->times.latency.min();
  summary->warmup_items = issued.items - summary->items;
  summary->batches = issued.batches - issued.warmup_batches;
  summary->bytes_in = issued.measured_bytes;
  summary->largest_batch = issued.largest_batch;
  summary->from = measured_from(stream);
  summary->nthreads = stream.settings().nthreads;
  summary->operators = stream.operators().size();
  summary->replicable = stream.scales();
  summary->in_flight_at_end = issued.in_flight_at_end;
  summary->stages = stream.stage_times();
  summary->batch_times = stream.outlet().take_batch_times();
  summary->preset = stream.preset();
  summary->digest = stream.outlet().close();
  return summary;
}

void add_windows(Summary& summary, WindowStream& stream) {
  WindowTotals totals = stream.totals();
  summary.results = totals.results;
  summary.late_records = totals.late_records;
  if (totals.output_delay->count() != 0)
    summary.output_delay_p99_ns = totals.output_delay->quantile(0.99);
  summary.operators = 2;  // what comes before the windows, and they
  if (!summary.stages.empty()) std::ranges::move(totals.stages, std::back_inserter(summary.stages));
  summary.times.latency.clear();
  summary.times.response.clear();
  stream.input().outlet().with_recorder(
      [&](const Recorder& recorder, Nanos) { recorder.results()->summarise(summary.times); });
}

std::unique_ptr<Summary> combine(std::vector<std::unique_ptr<Summary>> sources) {
  if (sources.size() == 1) return std::move(sources.front());
  auto whole = std::make_unique<Summary>();
  const Summary& first = *sources.front();
  whole->from = first.from;
  whole->nthreads = first.nthreads;
  whole->operators = first.operators;
  whole->replicable = first.replicable;
  for (const auto& each : sources) add_source(*whole, *each);
  whole->sources = std::move(sources);
  return whole;
}

}  // namespace spb::detail
