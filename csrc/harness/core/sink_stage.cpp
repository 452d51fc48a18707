#include "harness/core/sink_stage.hpp"

#include <stdexcept>
#include <string>

#include "harness/core/stamps.hpp"

namespace spb::detail {

SinkStage::SinkStage(Chain& chain, std::size_t operators, const StreamConfig& config,
                     SlotPool& pool, Context& context)
    : context_(&context),
      config_(&config),
      pool_(&pool),
      sink_(chain.make_sink()),
      times_(config_->time_operators && !config_->is_adapter_input
                 ? std::make_unique<ByThread<StageTimes>>()
                 : nullptr),
      timeline_(config.time_operators ? std::make_unique<Timeline>() : nullptr),
      operators_(operators),
      ordered_(chain.ordered()),
      counts_results_(!chain.one_result_per_item()),
      may_migrate_(config.settings.nthreads > 1),
      recorder_(config_->limits.trace_interval) {}

StageTimes SinkStage::times() const {
  StageTimes sum = in_turn(*times_);
  sum.name = "Sink";
  sum.kind = StageKind::sink;
  sum.serial = sum.busiest;
  return sum;
}

[[gnu::noinline]] void SinkStage::finish_with_lock(BatchHandle batch) noexcept {
  const InlineGuard call(call_lock_);
  finish_exclusively(batch);
}

[[gnu::noinline]] void SinkStage::finish_exclusively(BatchHandle batch) noexcept {
  if (context_->halt.raised()) [[unlikely]] {
    return;
  }
  try {
    auto* slot = static_cast<Slot*>(batch.get());
    const std::uint64_t written = written_.load(std::memory_order_acquire);
    if (slot == nullptr ||
        slot->in_flight_id.load(std::memory_order_relaxed) != batch.sequence() + 1 ||
        slot->operators_done != operators_ || (ordered_ && batch.sequence() != written))
        [[unlikely]] {
      throw_misuse(batch);
    }
    if (times_) [[unlikely]] {
      write_timed(*slot);
    } else {
      write(*slot);
    }
    if (!ordered_) slot->in_flight_id.store(0, std::memory_order_relaxed);
    pool_->release(*slot, pool_cursor_);
    written_.store(written + 1, std::memory_order_release);
  } catch (...) {
    context_->halt.raise_current("the sink");
  }
}

[[gnu::always_inline]] inline Nanos SinkStage::write(Slot& slot) {
  sink_->write(slot);
  const InlineGuard lock(recorder_lock_);
  if (slot.has_spans || recorder_.batches() + 1 == expected_) [[unlikely]] {
    return record_any(slot);
  }
  const std::uint64_t results = counts_results_ ? sink_->causes().size() : 0;
  results_ += results;
  if (!slot.sampled) {
    recorder_.count_unsampled(slot.size());
    last_untimed_ = recorder_.batches();
    return 0;
  }
  // The clock is read under the lock, so the time is never in a trace interval that is already
  // closed.
  const Nanos now = context_->running_now();
  if (counts_results_) {
    const ResultRun all{.stamp = {.read = slot.read, .due = slot.due}, .count = results};
    recorder_.record_caused(now, {&all, results != 0 ? 1U : 0U}, slot.read, slot.size(), 0);
  } else {
    recorder_.record_whole(now, slot.read, slot.due, slot.size());
  }
  return now;
}

/// Groups the results that the sink has just written by the stamps of the items that caused them.
std::span<const ResultRun> SinkStage::find_results(const Slot& slot) {
  runs_.clear();
  Stamps stamps(slot);
  for (const std::uint32_t cause : sink_->causes()) {
    if (cause >= slot.size()) throw std::logic_error("a result's cause is no item of its batch");
    const Stamp stamp = stamps.of(cause);
    if (runs_.empty() || runs_.back().stamp != stamp) runs_.push_back({.stamp = stamp, .count = 0});
    ++runs_.back().count;
  }
  return runs_;
}

[[gnu::noinline]] Nanos SinkStage::record_any(const Slot& slot) {
  const Nanos now = context_->running_now();
  if (counts_results_) {
    for (const auto& [stamp, count] : find_results(slot)) results_ += stamp.measured ? count : 0;
  }
  if (!slot.sampled) {
    recorder_.note_sink(now);
    recorder_.count_unsampled(slot.size(), slot.has_spans ? slot.warmup_items : 0);
  } else if (counts_results_) {
    recorder_.record_caused(now, runs_, slot.has_spans ? slot.spans.back().read : slot.read,
                            slot.size(), slot.has_spans ? slot.warmup_items : 0);
  } else if (slot.has_spans) {
    recorder_.record(now, slot.spans, slot.warmup_items);
  } else {
    recorder_.record_whole(now, slot.read, slot.due, slot.size());
  }
  if (!slot.measured() && ++warmup_finished_ == warmup_expected_) {
    warmup_drained_ = {.time = now, .usage = context_->process.usage()};
  }
  if (recorder_.batches() == expected_) usage_at_end_ = context_->process.usage();
  return now;
}

[[gnu::noinline]] void SinkStage::write_timed(Slot& slot) {
  if (ordered_) __builtin_prefetch(&reorder_wait_, 1);
  const std::uint32_t thread = thread_number();
  StageTimes& times = times_->of(thread);
  if (slot.measured()) times.sampler.begin();
  CallStamp call{.start = context_->running_now(),
                 .stage = static_cast<std::uint32_t>(operators_ + 1),
                 .thread = thread};
  call.end = write(slot);
  if (call.end == 0) call.end = context_->running_now();  // The batch is not sampled.
  const CallStamp& before = slot.path.calls.back();
  if (ordered_) call.reorder = reorder_wait_.of(before.end, call.start);
  if (!slot.measured()) return;
  times.end_call(call, slot.size());
  times.add_wait(before, call);
  timeline_->add(call, slot.sequence(), slot.size());
  slot.path.calls.push_back(call);
  counts_results_ ? paths_.add_results(slot, find_results(slot), *timeline_)
                  : paths_.add(slot, *timeline_);
}

[[gnu::noinline]] void SinkStage::throw_misuse(BatchHandle batch) const {
  if (!batch) throw WrongOutput("the PPI finished an empty batch handle");
  const auto& slot = static_cast<const Slot&>(*batch);
  const std::string finished = "the PPI finished batch " + std::to_string(batch.sequence());
  if (slot.in_flight_id.load(std::memory_order_relaxed) != batch.sequence() + 1 ||
      (ordered_ && batch.sequence() < written_)) {
    throw WrongOutput(finished + " twice");
  }
  if (slot.operators_done != operators_) {
    throw WrongOutput(finished + " after " + std::to_string(slot.operators_done) + " of its " +
                      std::to_string(operators_) + " operators");
  }
  throw WrongOutput(finished + " before batch " + std::to_string(written_) +
                    " was done, though the application needs order: that one was dropped, or the "
                    "two were reordered");
}

void SinkStage::end_results() {
  const std::scoped_lock lock(recorder_lock_);
  recorder_.end_results(context_->now());
  usage_at_end_ = context_->process.usage();
}

void SinkStage::expect_warmup(std::uint64_t batches) {
  const std::scoped_lock lock(recorder_lock_);
  warmup_expected_ = batches;
}

void SinkStage::expect(std::uint64_t batches) {
  const std::scoped_lock lock(recorder_lock_);
  if (expected_ == batches) return;
  expected_ = batches;
  if (recorder_.batches() != batches) return;
  if (last_untimed_ == batches) recorder_.note_sink(context_->now());
  usage_at_end_ = context_->process.usage();
}

}  // namespace spb::detail
