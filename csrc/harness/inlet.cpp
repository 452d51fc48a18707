#include "harness/inlet.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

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

Inlet::Inlet(Application& application, const StreamConfig& config, SlotPool& pool, Outlet& outlet,
             Context& context)
    : context_(&context),
      pool_(&pool),
      outlet_(&outlet),
      source_(application.make_source()),
      times_(config.time_operators ? std::make_unique<StageTimes>() : nullptr),
      loops_(config.limits.items != kUnlimited || config.limits.duration != kNever),
      planned_items_(loops_ ? config.limits.items : source_->length().value_or(kUnlimited)),
      has_warmup_(config.limits.warmup != 0),
      batcher_(Schedule(config.arrival, config.seed, config.rate), config.batches,
               with_items(config.limits, planned_items_)) {
  if (times_) times_->name = "Source";
  batcher_.check_deliverable();
  pool.give(pool.take());  // so that making the first payload is set-up
}

BatchHandle Inlet::next() noexcept {
  const std::scoped_lock turn(turn_);
  if (ended_.load(std::memory_order_relaxed)) [[unlikely]] {
    return {};
  }
  context_->process.note_thread();
  try {
    if (!exhausted_) [[likely]] {
      Slot& slot = pool_->take();
      slot.open(issued_.batches, issued_.items);
      fill(slot);
      if (slot.size() != 0) [[likely]] {
        issued_.items += slot.size();
        issued_.measured_batches += slot.measured() ? 1U : 0U;
        slot.ticket.store(++issued_.batches, std::memory_order_relaxed);
        if (times_ && slot.measured()) [[unlikely]] {
          times_->add(reading_time_, slot.size());
        }
        return BatchHandle(&slot);
      }
    }
    end();
  } catch (...) {
    context_->halt.raise_current("the source");
  }
  ended_.store(true, std::memory_order_release);
  return {};
}

void Inlet::start() {
  context_->process.find_threads();
  issued_.cpu_at_start = context_->process.cpu_time();
  issued_.cpu_at_first_measured_read = issued_.cpu_at_start;
  running_ = true;
}

inline void Inlet::fill(Slot& slot) {
  Filling filling;
  reading_time_ = 0;
  bool first = !running_;
  if (first) [[unlikely]] {
    start();
  }
  for (;;) {
    const std::uint32_t seen = context_->halt.wake().load();  // before the state that it guards
    if (context_->halt.raised()) [[unlikely]] {
      exhausted_ = true;
      break;
    }
    Step step;
    {
      const std::scoped_lock lock(batcher_lock_);
      if (first) [[unlikely]] {
        context_->start();
      }
      step = batcher_.step(std::exchange(first, false) ? 0 : context_->now(), filling, slot.spans);
    }
    if (step.count != 0) [[likely]] {
      read(slot, step);
      if (step.action == Step::Action::read_and_close || exhausted_) break;
    } else if (step.action == Step::Action::close || step.action == Step::Action::end) {
      exhausted_ = step.action == Step::Action::end;
      break;
    } else {
      if (step.action == Step::Action::wait_for_end) outlet_->expect(issued_.batches);
      context_->wait_until(step.until, seen);
    }
  }
  slot.warmup_items = filling.warmup_items;
}

inline void Inlet::read(Slot& slot, const Step& step) {
  const Nanos stamp = slot.spans.back().read;
  if (step.measured && issued_.first_measured_read == kNever) [[unlikely]] {
    issued_.first_measured_read = stamp;
    if (has_warmup_) issued_.cpu_at_first_measured_read = context_->process.cpu_time();
  }
  const ReadResult result = source_->read(slot, step.count);
  if (result.end || result.items != step.count) [[unlikely]] {
    read_past_end(slot, step.count, result, step.measured);
  } else {
    slot.grow(result.items);
    issued_.measured_bytes += step.measured ? result.bytes : 0;
  }
  if (times_) [[unlikely]] {
    reading_time_ += context_->now() - stamp;
  }
}

void Inlet::read_past_end(Slot& slot, std::size_t left, ReadResult result, bool measured) {
  for (;; result = source_->read(slot, left)) {
    if (result.items > left) throw std::logic_error("it read more items than it was asked for");
    slot.grow(result.items);
    issued_.measured_bytes += measured ? result.bytes : 0;
    left -= result.items;
    if (left == 0 && !result.end) return;

    const std::uint64_t position = slot.first_item() + slot.size();
    if (position == pass_start_) throw InputError("the input has no items");
    if (!loops_) {
      trim_spans(slot.spans, left);
      with_batcher([&](Batcher& batcher, Nanos) { batcher.end_input(position); });
      exhausted_ = true;
      return;
    }
    pass_start_ = position;
    source_->rewind();
    if (left == 0) return;
  }
}

void Inlet::end() {
  outlet_->expect(issued_.batches);
  issued_.in_flight_at_end =
      issued_.batches -
      outlet_->with_recorder([](const Recorder& recorder, Nanos) { return recorder.batches(); });
  context_->process.find_threads();
}

}  // namespace spb::detail
