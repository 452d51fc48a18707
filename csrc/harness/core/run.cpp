#include "harness/core/run.hpp"

#include <algorithm>
#include <string>

#include "harness/core/monitor.hpp"
#include "harness/core/worker_counts.hpp"

namespace spb::detail {

std::unique_ptr<Summary> Run::execute(const MakeApplication& make, const DriveStreams& drive,
                                      const MakeAdapter& make_adapter) {
  std::string stage = "setting up the application";
  std::optional<Monitor> monitor;
  std::unique_ptr<Summary> summary;
  try {
    monitor.emplace(configs_.front().limits, context_);
    context_.process.mark_launcher();
    if (config().counts_events) counters_refusal_ = context_.process.count_events();
    set_up(make, make_adapter);
    monitor->trace_with(*tracer_);
    stage = "the PPI";
    const std::vector<int> cpus = allowed_cpus();
    const std::vector<Stream*> streams(streams_.begin(), streams_.end());
    adapter_ ? adapter_->drive() : drive(streams);
    // The monitor reports a stop when it wakes, which must be before the last sample.
    monitor->stop();
    tracer_->finish();
    if (!configs_.front().pin_order.empty()) bind_this_thread(cpus);
    if (!context_.halt.raised()) {
      for (const auto& stream : streams_) check_item_counts(*stream);
      for (const auto& stream : streams_) check_worker_counts(*stream);
      stage = "closing the output";
      summary = make_summary();
    }
  } catch (...) {
    context_.halt.raise_current(stage);
    if (ready_) tracer_->finish();
  }
  return summary;
}

void Run::set_up(const MakeApplication& make, const MakeAdapter& make_adapter) {
  check_allowed(configs_.front().pin_order);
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

std::unique_ptr<Summary> Run::make_summary() {
  std::vector<std::unique_ptr<Summary>> sources;
  for (std::size_t i = 0; i < streams_.size(); ++i) {
    if (!sources.emplace_back(summarise(*streams_[i], context_))) return nullptr;
    add_worker_counts(*streams_[i], *sources.back());
    warn_of_serial_keys(*streams_[i], configs_[i].settings);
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
  summary->disturbance = context_.disturbance.between(summary->from.time, summary->to.time);
  if (const auto& pinned = context_.disturbance_of_pinned)
    summary->disturbance_of_pinned = pinned->between(summary->from.time, summary->to.time);
  summary->placement = context_.placement.cpus();
  if (config().counts_events) add_event_counts(*summary);
  return summary;
}

void Run::add_event_counts(Summary& summary) const {
  summary.figures["counters_errno"] = static_cast<std::uint64_t>(counters_refusal_);
  const ResourceUsage& from = summary.from.usage;
  const ResourceUsage& to = summary.to.usage;
  if (!from.events || !to.events) return;
  // After a refusal these counts lack the child processes, and a part must not pass for the whole.
  const bool lacks_children = counters_refusal_ != 0 && (to - from).children_cpu > 0;
  for (std::size_t event = lacks_children ? kCycles : 0; event < kEvents; ++event) {
    if (const auto count = count_between((*from.events)[event], (*to.events)[event]))
      summary.figures[kEventNames[event]] = *count;
  }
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
