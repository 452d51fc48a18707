#include "harness/core/run.hpp"

#include <algorithm>
#include <string>
#include <thread>

namespace spb::detail {

std::unique_ptr<Summary> Run::execute(const MakeApplication& make, const DriveStreams& drive,
                                      const MakeAdapter& make_adapter) {
  std::string stage = "setting up the application";
  std::atomic<bool> over{false};
  threading::FutexCounter wake_monitor;
  std::thread monitor_thread;
  std::unique_ptr<Summary> summary;
  try {
    monitor_thread = std::thread([&] { monitor(over, wake_monitor); });
    context_.process.mark_launcher();
    set_up(make, make_adapter);
    stage = "the PPI";
    const std::vector<int> cpus = allowed_cpus();
    const std::vector<Stream*> streams(streams_.begin(), streams_.end());
    adapter_ ? adapter_->drive() : drive(streams);
    tracer_->finish();
    if (configs_.front().pin) bind_this_thread(cpus);
    if (!context_.halt.raised()) {
      for (const auto& stream : streams_) check_item_counts(*stream);
      stage = "closing the output";
      summary = make_summary();
    }
  } catch (...) {
    context_.halt.raise_current(stage);
    if (ready_) tracer_->finish();
  }
  over = true;
  wake_monitor.increment();
  if (monitor_thread.joinable()) monitor_thread.join();
  return summary;
}

void Run::set_up(const MakeApplication& make, const MakeAdapter& make_adapter) {
  for (const StreamConfig& config : configs_) {
    Application* application = applications_.emplace_back(make(streams_.size())).get();
    if (auto* chain = dynamic_cast<Chain*>(application)) {
      streams_.push_back(
          chains_.emplace_back(std::make_unique<ChainStream>(*chain, config, context_)).get());
      continue;
    }
    if (application != nullptr && make_adapter && configs_.size() == 1)
      adapter_ = make_adapter(*application, config, context_);
    if (!adapter_) {
      throw InputError(
          "the application is neither a chain of operators, nor a query with one source");
    }
    streams_.push_back(&adapter_->input());
  }
  tracer_ = std::make_unique<Tracer>(streams_, context_);
  ready_ = true;
}

void Run::monitor(const std::atomic<bool>& over, threading::FutexCounter& wake) {
  const Nanos interval = configs_.front().limits.trace_interval;
  // The monitor wakes a little after each interval's end, because the source is also due to wake at
  // a round time and should not have to compete with it.
  const Nanos delay = std::min<Nanos>(interval / 4, 330'000);
  try {
    for (Nanos next = interval + delay;;) {
      const std::uint32_t seen = wake.load();
      if (over) return;
      // Before the start the time is 0, so this never sleeps past the first interval's end.
      const Nanos now = context_.now();
      if (now < next) {
        sleep_for(next - now, wake, seen);  // This sleeps for a second at most.
        context_.process.poll_energy();
      } else if (ready_) {
        tracer_->sample();
        next = now - (now % interval) + interval + delay;
      }
    }
  } catch (...) {
    context_.halt.raise_current("the monitor");
  }
}

std::unique_ptr<Summary> Run::make_summary() {
  std::vector<std::unique_ptr<Summary>> sources;
  for (std::size_t i = 0; i < streams_.size(); ++i) {
    if (!sources.emplace_back(summarise(*streams_[i], context_))) return nullptr;
    if (adapter_) adapter_->complete(*sources.back());
    sources.back()->remarks = applications_[i]->remarks();
  }
  std::unique_ptr<Summary> summary = combine(std::move(sources));
  context_.ppi_log.with_entries([&](const PpiLog::Entries& entries) {
    std::ranges::copy(entries.warnings, std::back_inserter(summary->remarks.warnings));
    summary->notes = entries.notes;
  });
  summary->threads_seen = context_.process.threads_seen();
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
  progress.planned_items = 0;
  for (const auto& stream : streams_) {
    progress.items += stream->average().items;
    const std::uint64_t planned = stream->source_stage().planned_items();
    if (planned == kUnlimited) progress.planned_items.reset();
    if (progress.planned_items) *progress.planned_items += planned;
  }
  progress.switches = context_.ppi_log.with_entries(
      [](PpiLog::Entries& entries) { return std::exchange(entries.switches, {}); });
  progress.rows = tracer_->take_rows();
  return progress;
}

}  // namespace spb::detail
