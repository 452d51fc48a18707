#include "harness/core/chain_stream.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace spb::detail {
namespace {

std::vector<std::unique_ptr<Replicas>> make_replicas(Chain& chain, const StreamConfig& config,
                                                     Context& context) {
  std::vector<std::unique_ptr<Replicas>> sets;
  for (OperatorSpec& spec : chain.operators()) {
    sets.push_back(std::make_unique<Replicas>(std::move(spec), sets.size(), config, context));
  }
  return sets;
}

}  // namespace

ChainStream::ChainStream(Chain& chain, const StreamConfig& config, Context& context)
    : context_(&context),
      chain_(&chain),
      config_(config),
      replicas_(make_replicas(chain, config_, context)),
      pool_(chain),
      sink_stage_(chain, replicas_.size(), config_, pool_, context),
      source_stage_(chain, config_, pool_, sink_stage_, context) {
  for (const auto& set : replicas_) handles_.emplace_back(*set);
  if (config.is_adapter_input)
    sink_stage_.with_recorder([](Recorder& recorder, Nanos) { recorder.expect_results(); });
  scales_ = config.is_adapter_input ||
            std::ranges::any_of(handles_, [&](const OperatorHandle& op) { return scales(op); });
  if (!scales_) config_.settings.nthreads = 1;
  for (const auto& each : config.settings.workers) {
    if (std::ranges::find(handles_, each.first, &OperatorHandle::name) == handles_.end())
      throw InputError("-workers: there is no operator " + each.first + ".");
  }
  for (const OperatorHandle& op : handles_) {
    const auto own = config.settings.workers.find(op.name());
    if (own != config.settings.workers.end() && own->second > 1 && !scales(op))
      throw InputError("-workers: the operator " + op.name() + " is serial, so it has one worker.");
  }
}

void ChainStream::pin(std::size_t index) noexcept {
  context_->process.note_thread();
  if (config_.pin_order.empty()) return;
  try {
    context_->placement.pin(config_.pin_order, index);
  } catch (...) {
    context_->halt.raise_current("-pin");
  }
}

void ChainStream::fail(const std::string& message) noexcept {
  context_->halt.raise(Failure::Kind::failed, message);
}

void ChainStream::fail_with(std::exception_ptr error) noexcept {
  try {
    if (error) std::rethrow_exception(std::move(error));
  } catch (...) {
    context_->halt.raise_current("the PPI");
  }
}

double ChainStream::until_due_s() {
  return source_stage_.with_batcher(
      [](Batcher& batcher, Nanos now) { return to_seconds(batcher.until_due(now)); });
}

Usage ChainStream::usage() {
  const ResourceUsage now = context_->process.usage();
  const ResourceUsage since_start = now - (context_->started() ? context_->usage_at_start() : now);
  Usage used{.cpu_s = to_seconds(since_start.cpu), .energy_j = {}};
  if (since_start.energy_uj) used.energy_j = static_cast<double>(*since_start.energy_uj) / 1e6;
  used.waited_s = source_stage_.with_batcher(
      [](const Batcher& batcher, Nanos time) { return to_seconds(batcher.waited(time)); });
  return used;
}

void ChainStream::warn(const std::string& code, const std::string& message) {
  context_->ppi_log.with_entries([&](PpiLog::Entries& entries) {
    entries.warnings.push_back({.code = code, .message = message});
  });
}

void ChainStream::note(const std::string& name, double value) {
  context_->ppi_log.note(name, value);
}

void ChainStream::note_switch(const std::string& queue, WaitPolicy policy,
                              const std::string& reason) {
  context_->ppi_log.with_entries([&](PpiLog::Entries& entries) {
    entries.switches.push_back(
        {.time = context_->now(), .queue = queue, .policy = policy, .reason = reason});
  });
}

template <class Setting, class Value, class Change>
void ChainStream::apply_change(Setting& setting, const Value& value, Change change) {
  source_stage_.with_batcher([&](Batcher& batcher, Nanos now) {
    change(batcher, now);
    if (batcher.schedule().next() == 0) {
      setting = value;
    } else if (setting != Setting(value)) {
      preset_.changed_later = true;
    }
  });
  context_->halt.wake().increment();  // The source may be asleep until a time that no longer holds.
}

template <class Value>
void ChainStream::change_rate(const Value& value, const std::optional<Curve>& rate) {
  apply_change(preset_.rate, value,
               [&](Batcher& batcher, Nanos now) { batcher.change_rate(now, rate); });
}

void ChainStream::set_frequency(double items_per_s) {
  change_rate(items_per_s, Curve(items_per_s));
}

void ChainStream::set_frequency_pattern(const TimePattern& pattern) {
  change_rate(pattern, Curve(pattern));
}

void ChainStream::set_unpaced() {
  static const std::optional<Curve> kNoRate;
  change_rate(std::monostate{}, kNoRate);
}

void ChainStream::set_batch_size(std::size_t items) {
  apply_change(preset_.batch_size, items,
               [&](Batcher& batcher, Nanos) { batcher.rule().set_size(items); });
}

void ChainStream::set_batch_pattern(const TimePattern& pattern) {
  apply_change(preset_.batch_size, pattern,
               [&](Batcher& batcher, Nanos now) { batcher.rule().set_pattern(pattern, now); });
}

void ChainStream::set_batch_auto(std::size_t cap) {
  apply_change(preset_.batch_size, Preset::Auto{cap},
               [&](Batcher& batcher, Nanos) { batcher.rule().set_auto(cap); });
}

void ChainStream::unset_batch_size() {
  apply_change(preset_.batch_size, std::monostate{},
               [](Batcher& batcher, Nanos) { batcher.rule().unset_size(); });
}

void ChainStream::set_batch_interval(double seconds) {
  apply_change(preset_.batch_interval_s, seconds,
               [&](Batcher& batcher, Nanos) { batcher.rule().set_interval(seconds); });
}

std::optional<double> ChainStream::frequency() {
  return source_stage_.with_batcher(
      [](const Batcher& batcher, Nanos now) { return batcher.schedule().rate(now); });
}

std::size_t ChainStream::batch_size() {
  return source_stage_.with_batcher(
      [](Batcher& batcher, Nanos now) { return batcher.rule().size(now); });
}

double ChainStream::batch_interval_s() {
  return source_stage_.with_batcher(
      [](Batcher& batcher, Nanos) { return to_seconds(batcher.rule().interval()); });
}

std::uint64_t ChainStream::backlog() {
  return source_stage_.with_batcher([&](Batcher& batcher, Nanos now) -> std::uint64_t {
    if (!context_->started()) return 0;
    // This comes first, because the schedule must never be asked about an earlier time.
    batcher.trace_to(now);
    return batcher.backlog(now);
  });
}

Reading ChainStream::instant(double window_s) {
  if (std::isnan(window_s) || window_s <= 0 || window_s > 3600) {
    throw InputError("a reading's window must be above 0 and at most 3600 seconds");
  }
  return sink_stage_.with_recorder([&](const Recorder& recorder, Nanos now) {
    return recorder.reading(now, to_nanos(window_s));
  });
}

Reading ChainStream::average() {
  return sink_stage_.with_recorder(
      [](const Recorder& recorder, Nanos now) { return recorder.reading(now, kNever); });
}

std::vector<StageTimes> ChainStream::stage_times() const {
  std::vector<StageTimes> stages;
  if (!config_.time_operators) return stages;
  stages.push_back(source_stage_.times());
  for (const auto& set : replicas_) stages.push_back(set->times());
  if (!config_.is_adapter_input) stages.push_back(sink_stage_.times());
  return stages;
}

}  // namespace spb::detail
