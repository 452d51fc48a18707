#include "harness/run.hpp"

#include <algorithm>
#include <string>
#include <thread>

namespace spb::detail {

std::unique_ptr<Summary> Run::execute(const MakeApplication& make, const DriveStream& drive) {
  std::string stage = "setting up the application";
  std::atomic<bool> over{false};
  WaitWord wake_monitor;
  std::thread watcher;
  std::unique_ptr<Summary> summary;
  try {
    watcher = std::thread([&] { monitor(over, wake_monitor); });
    context_.process.mark_launcher();
    set_up(make);
    stage = "the PPI";
    const std::vector<int> cpus = allowed_cpus();
    drive(*stream_);
    tracer_->finish();
    if (config_.pin) bind_this_thread(cpus);
    if (!context_.halt.raised()) {
      check_conservation();
      stage = "closing the output";
      summary = summarise();
    }
  } catch (...) {
    context_.halt.raise_current(stage);
    if (ready_) tracer_->finish();
  }
  over = true;
  wake_monitor.increment();
  if (watcher.joinable()) watcher.join();
  return summary;
}

void Run::set_up(const MakeApplication& make) {
  application_ = make();
  auto* chain = dynamic_cast<Chain*>(application_.get());
  if (chain == nullptr) throw InputError("the application is not a chain of operators");
  stream_ = std::make_unique<ChainStream>(*chain, config_, context_);
  tracer_ = std::make_unique<Tracer>(*stream_, context_);
  ready_ = true;
}

void Run::monitor(const std::atomic<bool>& over, WaitWord& wake) {
  const Nanos interval = config_.limits.trace_interval;
  // The source is also due to wake at a round time, and should not find this thread in its way.
  const Nanos delay = std::min<Nanos>(interval / 4, 330'000);
  try {
    for (Nanos next = interval + delay;;) {
      const std::uint32_t seen = wake.load();
      if (over) return;
      // Before the start the time is 0, so this never sleeps past the first interval's end.
      const Nanos now = context_.now();
      if (now < next) {
        sleep_for(next - now, wake, seen);
      } else if (ready_) {
        tracer_->sample();
        next = now - (now % interval) + interval + delay;
      }
    }
  } catch (...) {
    context_.halt.raise_current("the monitor");
  }
}

void Run::check_conservation() {
  const Inlet& inlet = stream_->inlet();
  const std::uint64_t out = stream_->average().items;
  if (out != inlet.issued().items) {
    throw WrongOutput("the PPI lost items: " + std::to_string(inlet.issued().items) +
                      " went in and " + std::to_string(out) + " came out");
  }
  if (!inlet.ended()) {
    throw WrongOutput("the PPI returned after " + std::to_string(out) +
                      " items, before the end of the stream");
  }
}

/// Warm-up batches that are still in the queues at the first measured read would take up time in
/// which they are not counted, and so lower the throughput by the depth of the queues. The span
/// then starts when they are out, unless that leaves less than half a batch's time.
Moment Run::measured_from() {
  const std::optional<Moment>& drained = stream_->outlet().warmup_drained();
  const Nanos latest = stream_->outlet().with_recorder([](const Recorder& recorder, Nanos) {
    return recorder.last_sink() - (recorder.first_transit() / 2);
  });
  return drained && drained->time < latest ? *drained
                                           : stream_->inlet().issued().first_measured_read;
}

std::unique_ptr<Summary> Run::summarise() {
  auto summary = std::make_unique<Summary>();
  const Issued& issued = stream_->inlet().issued();
  stream_->outlet().with_recorder([&](const Recorder& recorder, Nanos) {
    recorder.summarise(summary->times);
    summary->last_sink = recorder.last_sink();
    summary->longest_transit = recorder.longest_transit();
  });
  summary->items = summary->times.latency.count();
  if (issued.items == 0) throw InputError("the input has no items");
  summary->arrivals =
      stream_->inlet().with_batcher([](const Batcher& batcher, Nanos) { return batcher.totals(); });
  if (summary->items == 0) {
    const std::string advice =
        summary->arrivals.backlog_end != 0
            ? "The offered rate was not sustained: lower it, or lengthen -duration."
            : "Shorten -warmup, or lengthen the run with -items or -duration.";
    context_.halt.raise(
        Failure::Kind::failed,
        "all " + std::to_string(issued.items) +
            " items that were read fell within the warm-up, so nothing was measured. " + advice);
    return nullptr;
  }
  summary->warmup_items = issued.items - summary->items;
  summary->batches = issued.batches - issued.warmup_batches;
  summary->bytes_in = issued.measured_bytes;
  summary->largest_batch = issued.largest_batch;
  const Moment from = measured_from();
  summary->elapsed = summary->last_sink - from.time;
  summary->cpu = std::max<Nanos>(0, stream_->outlet().cpu_at_end() - from.cpu);
  summary->nthreads = stream_->settings().nthreads;
  summary->threads_seen = context_.process.threads_seen();
  summary->operators = stream_->operators().size();
  summary->replicable = std::ranges::any_of(stream_->operators(), &OperatorHandle::replicable);
  summary->in_flight_at_end = issued.in_flight_at_end;
  summary->stages = stream_->stage_times();
  summary->digest = stream_->outlet().close();
  summary->remarks = application_->remarks();
  summary->peak_resident_bytes = peak_resident_bytes();
  return summary;
}

void Run::stop() {
  context_.halt.raise(Failure::Kind::stopped, "stopped");
  if (ready_) tracer_->finish();
}

Progress Run::poll() {
  Progress progress;
  if (!ready_) return progress;
  progress.started = context_.started();
  progress.elapsed = context_.now();
  progress.items = stream_->average().items;
  const std::uint64_t planned = stream_->inlet().planned_items();
  if (planned != kUnlimited) progress.planned_items = planned;
  progress.rows = tracer_->take_rows();
  return progress;
}

}  // namespace spb::detail
