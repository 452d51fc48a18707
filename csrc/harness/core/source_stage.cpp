#include "harness/core/source_stage.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>
#include <string>
#include <utility>

#include "spbench/memory.hpp"

namespace spb::detail {
namespace {

Limits with_items(Limits limits, std::uint64_t items) noexcept {
  limits.items = items;
  return limits;
}

/// Forgets the times of items that were claimed and turned out not to exist.
void trim_spans(std::vector<Span>& spans, std::uint64_t missing) noexcept {
  while (missing != 0 && spans.back().count <= missing) {
    missing -= spans.back().count;
    spans.pop_back();
  }
  if (missing == 0) return;
  Span& last = spans.back();
  last.last_due -= static_cast<Nanos>(static_cast<Wide>(last.last_due - last.first_due) * missing /
                                      (last.count - 1));
  last.count -= missing;
}

}  // namespace

SourceStage::SourceStage(Application& application, const StreamConfig& config, SlotPool& pool,
                         SinkStage& sink_stage, Context& context)
    : context_(&context),
      config_(&config),
      pool_(&pool),
      sink_stage_(&sink_stage),
      source_(config.make_live_source ? config.make_live_source() : application.make_source()),
      times_(config.time_operators ? std::make_unique<ByThread<StageTimes>>() : nullptr),
      timeline_(sink_stage.timeline()),
      loops_(config.limits.items != kUnlimited || config.limits.duration != kNever),
      planned_items_(loops_ ? config.limits.items : source_->length().value_or(kUnlimited)),
      sample_(config.sample),
      may_migrate_(config.settings.nthreads > 1),
      batcher_(Schedule(config.arrival, config.seed, config.rate), config.batches,
               with_items(config.limits, planned_items_)) {
  batcher_.check_deliverable();
  batcher_.check_warmup();
}

BatchHandle SourceStage::next(const IdleCallback* on_idle) noexcept {
  // If the source last ran on another core, this lets the two cache misses overlap.
  if (may_migrate_) __builtin_prefetch(source_.get(), 1);
  const InlineGuard call(call_lock_);
  try {
    if (!exhausted_) [[likely]] {
      Slot& slot = pool_->acquire(pool_cursor_);
      slot.open(totals_.batches, totals_.items);
      slot.sampled = batches_to_skip_ == 0;
      batches_to_skip_ = (slot.sampled ? sample_ : batches_to_skip_) - 1;
      if (!fill_fast<false>(slot)) [[unlikely]] {
        fill(slot, on_idle);
      }
      if (slot.size() != 0) [[likely]] {
        totals_.items += slot.size();
        slot.in_flight_id.store(++totals_.batches, std::memory_order_relaxed);
        return BatchHandle(&slot);
      }
    }
    end();
  } catch (...) {
    context_->halt.raise_current("the source");
  }
  return {};
}

template <bool Timed>
[[gnu::always_inline]] inline bool SourceStage::fill_fast(Slot& slot) {
  if (totals_.batches >= (Timed ? timed_quota_end_ : quota_end_) ||
      context_->halt.wake().load() != quota_wake_count_)
    return false;
  const std::size_t count = quota_.size;
  if (quota_.paced) {
    if (!claim_due_item(slot)) return false;
  } else {
    // The monitor ends the quota when the run's duration is over, so a single item that is not
    // sampled needs no clock. A larger batch may have to be closed before it is full.
    if (Timed || slot.sampled || (count > 1 && quota_.until != kNever)) {
      slot.read = context_->running_now();
      if (slot.read >= quota_.until) [[unlikely]] {
        return false;
      }
    }
    slot.due = kUnpaced;
    fast_path_items_.store(fast_path_items_.load(std::memory_order_relaxed) + count,
                           std::memory_order_relaxed);
  }
  slot.has_spans = false;
  if constexpr (Timed) {
    read_timed(slot, count, true, totals_.measured_bytes);
    if (slot.size() != 0) stamp_batch(slot, true);
  } else {
    read(slot, count, totals_.measured_bytes);
  }
  return true;
}

[[gnu::noinline]] bool SourceStage::claim_due_item(Slot& slot) {
  const InlineGuard lock(batcher_lock_);
  slot.read = context_->running_now();
  slot.due = batcher_.take_due_item(slot.read);
  return slot.due != kNever;
}

[[gnu::noinline]] void SourceStage::fill(Slot& slot, const IdleCallback* on_idle) {
  if (times_ && fill_fast<true>(slot)) return;
  context_->process.note_thread();
  slot.has_spans = true;
  slot.spans.clear();
  OpenBatch open_batch;
  bool closed_by_read = false;
  for (;;) {
    // The counter is read before the state whose changes it signals.
    const std::uint32_t seen = context_->halt.wake().load();
    quota_end_ = timed_quota_end_ = 0;
    quota_wake_count_ = seen;
    const Step step = context_->halt.raised() ? Step{} : decide(open_batch, slot);
    if (step.count != 0) {
      read_step(slot, step);
      closed_by_read = step.action == Step::Action::read_and_close || exhausted_;
      if (closed_by_read) break;
    } else if (step.action == Step::Action::close || step.action == Step::Action::end) {
      exhausted_ = step.action == Step::Action::end;
      break;
    } else {
      if (step.action == Step::Action::wait_for_end) sink_stage_->expect(totals_.batches);
      if (on_idle == nullptr || !(*on_idle)(to_seconds(step.until - context_->now())))
        context_->wait_until(step.until, seen);
    }
  }
  slot.warmup_items = open_batch.warmup_items;
  if (slot.size() == 0) return;
  totals_.largest_batch = std::max(totals_.largest_batch, slot.size());
  if (!slot.measured()) ++totals_.warmup_batches;
  if (times_) stamp_batch(slot, closed_by_read);
}

/// Leaves the stamp of the batch's last read in its path, and the time of all its reads so far in
/// its work times.
inline void SourceStage::read_timed(Slot& slot, std::size_t count, bool measured,
                                    std::uint64_t& bytes) {
  const std::uint32_t thread = thread_number();
  CoreSampler& sampler = times_->of(thread).sampler;
  const bool is_first = slot.size() == 0;
  const Nanos stamp = slot.has_spans ? slot.spans.back().read : slot.read;
  const Nanos start = (measured && sampler.begin()) || !is_first ? context_->running_now() : stamp;
  read(slot, count, bytes);
  const Nanos end = context_->running_now();
  if (measured) sampler.end(end - start, count);
  const Nanos earlier = is_first ? 0 : slot.work_times.front().second;
  slot.work_times.clear();
  slot.work_times.emplace_back(0, earlier + end - start);
  slot.path.calls.clear();
  slot.path.calls.push_back({.start = stamp, .end = end, .thread = thread});
}

/// The source's call is taken to be the batch's last read, moved to the moment at which the batch
/// was closed. All time before it is then the batch's fill.
inline void SourceStage::stamp_batch(Slot& slot, bool closed_by_read) {
  CallStamp& call = slot.path.calls.front();
  const Nanos due = slot.has_spans ? slot.spans.back().last_due : slot.due;
  const Nanos lag = due != kUnpaced ? std::max<Nanos>(call.start - due, 0) : 0;
  if (!closed_by_read) {
    const Nanos delay = context_->running_now() - call.end;
    call.start += delay;
    call.end += delay;
  }
  slot.path.batch = slot.sequence();
  slot.path.measured = slot.measured();
  slot.timeline = timeline_;
  if (!slot.measured()) return;
  StageTimes& times = times_->of(call.thread);
  times.add(call, slot.work_times.front().second, slot.size());
  times.wait += lag;
  ++times.waits;
  timeline_->add(call, slot.sequence(), slot.size());
}

StageTimes SourceStage::times() const {
  StageTimes sum = in_turn(*times_);
  sum.name = "Source";
  sum.kind = StageKind::source;
  sum.serial = sum.busiest;
  return sum;
}

inline void SourceStage::read_step(Slot& slot, const Step& step) {
  const Nanos stamp = slot.spans.back().read;
  if (step.measured && totals_.first_measured_read.time == kNever) [[unlikely]] {
    totals_.first_measured_read = {.time = stamp,
                                   .usage = config_->limits.warmup != 0
                                                ? context_->process.usage()
                                                : context_->usage_at_start()};
    sink_stage_->expect_warmup(totals_.warmup_batches);
    // Sampling starts again at the first measured batch, so that every run has a time.
    slot.sampled = true;
    batches_to_skip_ = sample_ - 1;
  }
  std::uint64_t warmup_bytes = 0;
  std::uint64_t& bytes = step.measured ? totals_.measured_bytes : warmup_bytes;
  times_ ? read_timed(slot, step.count, step.measured, bytes) : read(slot, step.count, bytes);
}

inline Step SourceStage::decide(OpenBatch& open_batch, Slot& slot) {
  const bool unstarted = !context_->started();
  if (unstarted) [[unlikely]] {
    context_->prepare_start();
  }
  const std::scoped_lock lock(batcher_lock_);
  const bool first = unstarted && context_->start();
  batcher_.count_fast_path_items(fast_path_items_.load(std::memory_order_relaxed));
  const Nanos now = first ? 0 : context_->running_now();
  const Step step = batcher_.step(now, open_batch, slot.spans);
  if (step.action == Step::Action::read_and_close) {
    quota_ = batcher_.fast_path_quota(now);
    (times_ ? timed_quota_end_ : quota_end_) =
        totals_.batches + 1 + std::min(quota_.batches, kUnlimited / 2);
  }
  return step;
}

[[gnu::always_inline]] inline void SourceStage::read(Slot& slot, std::size_t count,
                                                     std::uint64_t& bytes) {
  const ReadResult result = source_->read(slot, count);
  if (result.end || result.items != count) [[unlikely]] {
    read_past_end(slot, count, result, bytes);
  } else {
    slot.grow(count);
    bytes += result.bytes;
  }
}

[[gnu::noinline]] void SourceStage::read_past_end(Slot& slot, std::size_t left,
                                                  const ReadResult& first, std::uint64_t& bytes) {
  for (ReadResult result = first;; result = source_->read(slot, left)) {
    if (result.items > left) throw std::logic_error("it read more items than it was asked for");
    slot.grow(result.items);
    bytes += result.bytes;
    left -= result.items;
    if (left == 0 && !result.end) return;
    if (config_->make_live_source && !result.end) {
      if (slot.has_spans) trim_spans(slot.spans, left);
      return;
    }

    const std::uint64_t position = slot.first_item() + slot.size();
    if (position == pass_start_ && !config_->is_adapter_input)
      throw InputError("the input has no items");
    if (!loops_ || position == pass_start_) {
      if (slot.has_spans) trim_spans(slot.spans, left);
      with_batcher([](Batcher& batcher, Nanos) { batcher.end_input(); });
      exhausted_ = true;
      return;
    }
    check_memory(slot, left, result);
    pass_start_ = position;
    source_->rewind();
    if (left == 0) return;
  }
}

/// An input that loops can fill the memory, if queues or batches take it faster than it is
/// processed.
void SourceStage::check_memory(const Slot& slot, std::size_t left, const ReadResult& last) {
  if (last.items == 0 || config_->in_memory) return;
  const auto per_item = [](std::uint64_t bytes, std::uint64_t items) {
    return static_cast<double>(bytes) / static_cast<double>(items);
  };
  const double item_bytes = totals_.measured_bytes != 0
                                ? per_item(totals_.measured_bytes, slot.first_item() + slot.size())
                                : per_item(last.bytes, last.items);
  const bool fills = !config_->rate && config_->batches.interval() == 0;
  const auto batch_items =
      static_cast<double>(fills ? config_->batches.size(0) : slot.size() + left);
  const double mean_items =
      static_cast<double>(totals_.items) / std::max(static_cast<double>(totals_.batches), 1.0);
  const double held = item_bytes * ((static_cast<double>(pool_->size() - 1) * mean_items) +
                                    static_cast<double>(slot.size()));
  if (held < check_memory_at_) return;
  check_memory_at_ = held * 1.25;
  const auto queue = static_cast<double>(config_->settings.queue.value_or(1));
  const double allowed =
      item_bytes * std::min(batch_items * queue, static_cast<double>(planned_items_));
  const auto available = static_cast<double>(available_memory());
  if (allowed <= held + available && held <= 4 * available) return;
  const auto megabytes = [](double bytes) { return std::to_string(std::llround(bytes / 1e6)); };
  throw InputError("the batches in flight hold " + megabytes(held) +
                   " MB of the input, and would outgrow the " + megabytes(available) +
                   " MB of memory that are left. Lower -queue or -batch-size.");
}

[[gnu::noinline]] void SourceStage::end() {
  if (ended_.load(std::memory_order_relaxed)) return;
  exhausted_ = true;
  sink_stage_->expect(totals_.batches);
  totals_.in_flight_at_end =
      totals_.batches - sink_stage_->with_recorder(
                            [](const Recorder& recorder, Nanos) { return recorder.batches(); });
  ended_.store(true, std::memory_order_release);
  context_->process.find_threads();
  // The threads may be gone when the run has ended. Reading them here takes some microseconds each
  // from the measured span, so it is left to the monitor if they are many, or if a flush follows.
  constexpr std::size_t kFewThreads = 16;
  if (!config_->is_adapter_input && context_->process.threads_seen() <= kFewThreads)
    context_->sample_threads(false);
}

}  // namespace spb::detail
