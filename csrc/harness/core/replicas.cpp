#include "harness/core/replicas.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "spbench/digest.hpp"

namespace spb::detail {
namespace {

constexpr std::size_t kKeyGroups = 8192;

/// Records the wait before a call, and puts the call on the timeline.
[[gnu::always_inline]] inline void note_wait(StageTimes& times, const Slot& slot,
                                             const CallStamp& call, std::size_t items) {
  times.add_wait(slot.path.calls.back(), call);
  slot.timeline->add(call, slot.sequence(), items);
}

}  // namespace

class alignas(threading::kCacheLine) Replicas::Guarded final : public Replica {
 public:
  explicit Guarded(const Replicas& set)
      : set_(&set),
        context_(set.context_),
        operator_(set.spec_.make()),
        times_(set.timed() ? std::make_unique<StageTimes>() : nullptr),
        position_(set.position_),
        in_order_(set.kind() != OperatorKind::stateless) {}

  void operator()(Batch& batch) noexcept override {
    if (context_->halt.raised()) [[unlikely]] {
      return;
    }
    auto& slot = static_cast<Slot&>(batch);
    try {
      if (slot.operators_done++ != position_) [[unlikely]] {
        throw_misuse(batch, "twice, or before an earlier operator");
      }
      if (in_order_ && batch.sequence() != expected_++) [[unlikely]] {
        throw_misuse(batch, "out of order, though it is not stateless");
      }
      if (times_) [[unlikely]] {
        process_timed(slot);
      } else {
        operator_->process(batch);
      }
    } catch (...) {
      raise();
    }
  }

  /// Returns the call's stamp if the operator is timed.
  CallStamp process_part(Slot& slot, std::uint32_t part) noexcept {
    if (context_->halt.raised()) return {};
    try {
      const std::vector<std::uint32_t>& parts = slot.split->parts;
      const auto place = std::ranges::find(parts, part);
      if (place == parts.end()) throw_misuse(slot, "in a part that has none of its keys");
      if (std::exchange(expected_, slot.sequence() + 1) > slot.sequence())
        throw_misuse(slot, "twice, or out of order");
      const std::vector<std::uint32_t>& items =
          slot.split->items[static_cast<std::size_t>(place - parts.begin())];
      const auto work = [&] { operator_->process_part(slot, items); };
      if (times_) return timed(slot, items.size(), work);
      work();
    } catch (...) {
      raise();
    }
    return {};
  }

  void complete_parts(Slot& slot) const noexcept {
    try {
      if (set_->spec_.after_parts && !context_->halt.raised()) set_->spec_.after_parts(slot);
    } catch (...) {
      raise();
    }
  }

  [[nodiscard]] const StageTimes& times() const noexcept { return *times_; }

 private:
  [[gnu::always_inline]] CallStamp timed(Slot& slot, std::size_t items, auto work) {
    const bool measured = slot.measured();
    if (measured) times_->sampler.begin();
    CallStamp call{.start = context_->running_now(),
                   .stage = static_cast<std::uint32_t>(position_ + 1),
                   .thread = thread_number()};
    work();
    call.end = context_->running_now();
    if (measured) {
      times_->end_call(call, items);
      note_wait(*times_, slot, call, items);
    }
    return call;
  }

  // These functions are out of line so that operator() needs next to no stack frame.
  [[gnu::noinline]] void process_timed(Slot& slot) {
    // The stamps were last written on another core, and arrive while the operator works.
    __builtin_prefetch(&slot.path.calls.back(), 1);
    __builtin_prefetch(slot.path.calls.data() + slot.path.calls.size(), 1);
    CallStamp call = timed(slot, slot.size(), [&] { operator_->process(slot); });
    if (in_order_) call.reorder = reorder_wait_.of(slot.path.ready(), call.start);
    slot.path.calls.push_back(call);
  }
  [[gnu::noinline]] void raise() const noexcept {
    context_->halt.raise_current("the operator " + set_->name());
  }
  [[noreturn, gnu::noinline]] void throw_misuse(const Batch& batch, const char* fault) const {
    throw WrongOutput("the PPI gave batch " + std::to_string(batch.sequence()) +
                      " to the operator " + set_->name() + " " + fault);
  }

  const Replicas* set_;
  Context* context_;
  std::unique_ptr<Operator> operator_;
  std::unique_ptr<StageTimes> times_;
  std::size_t position_;
  bool in_order_;
  std::uint64_t expected_ = 0;
  ReorderWait reorder_wait_;
};

class Replicas::GuardedPart final : public Part {
 public:
  GuardedPart(Guarded& instance, std::uint32_t index, bool timed)
      : instance_(&instance), index_(index), timed_(timed) {}

  bool operator()(Batch& batch) noexcept override {
    auto& slot = static_cast<Slot&>(batch);
    if (!slot.split)
      return true;  // The batch was never split, and the sink will report it as not processed.
    CallStamp call = instance_->process_part(slot, index_);
    if (timed_) slot.split->time += call.end - call.start;
    if (slot.split->pending.fetch_sub(1, std::memory_order_acq_rel) != 1) return false;
    instance_->complete_parts(slot);
    ++slot.operators_done;
    if (timed_) {
      // The batch's path leads through the part that ends last.
      call.reorder = slot.split->reorder;
      slot.path.calls.push_back(call);
      slot.work_times.emplace_back(call.stage, slot.split->time.exchange(0));
    }
    return true;
  }

 private:
  Guarded* instance_;
  std::uint32_t index_;
  bool timed_;
};

Replicas::Replicas(OperatorSpec spec, std::size_t position, const StreamConfig& config,
                   Context& context)
    : spec_(std::move(spec)),
      position_(position),
      config_(&config),
      context_(&context),
      places_(config.settings.workers_of(spec_.name)),
      part_of_group_(divisible() ? kKeyGroups : 0) {}

Replicas::~Replicas() = default;

Replica& Replicas::at(std::size_t index) {
  if (index != 0 && kind() != OperatorKind::stateless) {
    throw std::logic_error("the operator " + name() + " is not replicable");
  }
  const std::scoped_lock lock(mutex_);
  return instance(index);
}

Replicas::Guarded& Replicas::instance(std::size_t index) {
  while (replicas_.size() <= index) replicas_.push_back(std::make_unique<Guarded>(*this));
  return *replicas_[index];
}

Part& Replicas::part(std::size_t index) {
  if (!divisible() || index >= places_.size()) {
    throw std::logic_error("the operator " + name() + " has no part " + std::to_string(index));
  }
  const std::scoped_lock lock(mutex_);
  for (std::size_t next = parts_.size(); next <= index; ++next) {
    parts_.push_back(
        std::make_unique<GuardedPart>(instance(next), static_cast<std::uint32_t>(next), timed()));
  }
  return *parts_[index];
}

// A hash alone would spread a few dozen keys unevenly, such as 35 against 19. So keys are hashed
// into many groups, and the parts take the groups in turn, as the stream first shows each group.
std::uint32_t Replicas::part_of(std::uint64_t key) {
  std::uint16_t& entry = part_of_group_[mix(key) % kKeyGroups];
  if (entry == 0) entry = static_cast<std::uint16_t>((groups_seen_++ % places_.size()) + 1);
  return entry - 1U;
}

void Replicas::divide(Slot& slot) {
  if (slot.operators_done != position_ || slot.sequence() != next_to_split_++) {
    throw WrongOutput("the PPI split batch " + std::to_string(slot.sequence()) +
                      " for the operator " + name() + " out of order");
  }
  Split& split = *slot.split;
  if (timed()) split.reorder = reorder_wait_.of(slot.path.ready(), kNever);
  split.parts.clear();
  const std::size_t rows = spec_.before_parts ? spec_.before_parts(slot) : slot.size();
  if (rows == 0) {
    // A PPI passes a batch on when a part completes it, so some part must get the batch.
    split.parts.push_back(static_cast<std::uint32_t>(slot.sequence() % places_.size()));
    if (split.items.empty()) split.items.emplace_back();
    split.items.front().clear();
  }
  for (std::uint32_t item = 0; item < rows; ++item) {
    const std::uint32_t part = part_of(spec_.key(slot, item));
    // The entry is stale unless `split.parts` has this part there.
    std::uint32_t& place = places_[part];
    if (place >= split.parts.size() || split.parts[place] != part) {
      place = static_cast<std::uint32_t>(split.parts.size());
      split.parts.push_back(part);
      if (split.items.size() == place) split.items.emplace_back();
      split.items[place].clear();
    }
    split.items[place].push_back(item);
  }
}

std::span<const std::uint32_t> Replicas::split(Batch& batch) noexcept {
  auto& slot = static_cast<Slot&>(batch);
  if (!slot.split) slot.split = std::make_unique<Split>();
  try {
    if (!context_->halt.raised()) divide(slot);
  } catch (...) {
    context_->halt.raise_current("the key of the operator " + name());
  }
  // A halted run sends the batch to one part, so that the pipeline still drains.
  if (context_->halt.raised()) slot.split->parts.assign(1, 0);
  slot.split->pending.store(slot.split->parts.size(), std::memory_order_relaxed);
  return slot.split->parts;
}

void Replicas::set_remote_replicas(std::size_t replicas) {
  if (timed()) remote_times_.resize(replicas);
}

void Replicas::record_remote_call(Slot& slot, std::size_t replica, CallStamp call,
                                  const CoreTimes& core) {
  if (slot.operators_done++ != position_) {
    throw WrongOutput("the PPI sent batch " + std::to_string(slot.sequence()) +
                      " to the operator " + name() + " twice, or before an earlier operator");
  }
  if (!timed()) return;
  call.stage = static_cast<std::uint32_t>(position_ + 1);
  if (slot.measured()) {
    StageTimes& times = remote_times_.at(replica);
    times.add(call, call.end - call.start, slot.size());
    times.core.add(core);
    note_wait(times, slot, call, slot.size());
  }
  slot.path.calls.push_back(call);
}

StageTimes Replicas::times() const {
  StageTimes sum;
  sum.name = name();
  sum.replicas = 0;
  for (const StageTimes& remote : remote_times_) sum.merge(remote);
  if (remote_times_.empty()) {
    for (const auto& replica : replicas_) sum.merge(replica->times());
  }
  sum.partitioned = kind() == OperatorKind::keyed;
  const bool divides = divisible() && (config_->routes_keys || parts_.size() > 1);
  if (kind() != OperatorKind::stateless && !divides) sum.serial = sum.busiest;
  return sum;
}

}  // namespace spb::detail
