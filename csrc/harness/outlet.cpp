#include "harness/outlet.hpp"

#include <stdexcept>
#include <string>

namespace spb::detail {

Outlet::Outlet(Chain& chain, std::size_t operators, Nanos trace_interval, bool timed,
               SlotPool& pool, Context& context)
    : context_(&context),
      pool_(&pool),
      sink_(chain.make_sink()),
      times_(timed ? std::make_unique<StageTimes>() : nullptr),
      operators_(operators),
      ordered_(chain.ordered()),
      recorder_(trace_interval) {
  if (times_) times_->name = "Sink";
}

void Outlet::finish(BatchHandle batch) noexcept {
  const std::scoped_lock turn(turn_);
  if (context_->halt.raised()) [[unlikely]] {
    return;
  }
  context_->process.note_thread();
  try {
    if (!batch) throw WrongOutput("the PPI finished an empty batch handle");
    auto& slot = static_cast<Slot&>(*batch);
    if (slot.ticket.load(std::memory_order_relaxed) != batch.sequence() + 1) [[unlikely]] {
      throw WrongOutput("the PPI finished batch " + std::to_string(batch.sequence()) + " twice");
    }
    write(slot);
    slot.ticket.store(0, std::memory_order_relaxed);
    pool_->give(slot);
  } catch (...) {
    context_->halt.raise_current("the sink");
  }
}

inline void Outlet::write(Slot& slot) {
  if (slot.operators_done != operators_ || (ordered_ && slot.sequence() != written_)) [[unlikely]] {
    complain(slot);
  }
  ++written_;
  const Nanos start = times_ ? context_->now() : 0;
  sink_->write(slot);

  const std::scoped_lock lock(recorder_lock_);
  const Nanos now = context_->now();  // under the lock, so it is never in a closed trace interval
  recorder_.record(now, slot.spans, slot.warmup_items);
  if (written_ == expected_) [[unlikely]] {
    cpu_at_end_ = context_->process.cpu_time();
  }
  if (times_ && slot.measured()) [[unlikely]] {
    times_->add(now - start, slot.size());
  }
}

void Outlet::complain(const Slot& slot) const {
  const std::string batch = "the PPI finished batch " + std::to_string(slot.sequence());
  if (slot.operators_done != operators_) {
    throw WrongOutput(batch + " after " + std::to_string(slot.operators_done) + " of its " +
                      std::to_string(operators_) + " operators");
  }
  throw WrongOutput(batch + " before batch " + std::to_string(written_) +
                    ", though the application needs order");
}

void Outlet::expect(std::uint64_t batches) {
  const std::scoped_lock lock(recorder_lock_);
  if (expected_ == batches) return;
  expected_ = batches;
  if (recorder_.batches() == batches) cpu_at_end_ = context_->process.cpu_time();
}

}  // namespace spb::detail
