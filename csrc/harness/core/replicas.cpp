#include "harness/core/replicas.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "spbench/digest.hpp"

namespace spb::detail {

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

  /// Returns how long the call took if the operator is timed, and otherwise 0.
  Nanos process_part(Slot& slot, std::uint32_t part) noexcept {
    if (context_->halt.raised()) return 0;
    try {
      const std::vector<std::uint32_t>& parts = slot.split->parts;
      const auto place = std::ranges::find(parts, part);
      if (place == parts.end()) throw_misuse(slot, "in a part that has none of its keys");
      if (std::exchange(expected_, slot.sequence() + 1) > slot.sequence())
        throw_misuse(slot, "twice, or out of order");
      const std::vector<std::uint32_t>& items =
          slot.split->items[static_cast<std::size_t>(place - parts.begin())];
      const Nanos start = times_ ? context_->now() : 0;
      operator_->process_part(slot, items);
      if (!times_) return 0;
      const Nanos time = context_->now() - start;
      if (slot.measured()) times_->add(time, items.size());
      return time;
    } catch (...) {
      raise();
      return 0;
    }
  }

  [[nodiscard]] const StageTimes& times() const noexcept { return *times_; }

 private:
  // These functions are out of line so that operator() needs next to no stack frame.
  [[gnu::noinline]] void process_timed(Slot& slot) {
    const Nanos start = context_->now();
    operator_->process(slot);
    slot.stage_times.push_back(context_->now() - start);
    if (slot.measured()) times_->add(slot.stage_times.back(), slot.size());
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
};

class Replicas::GuardedPart final : public Part {
 public:
  GuardedPart(Guarded& instance, std::uint32_t index, bool timed)
      : instance_(&instance), index_(index), timed_(timed) {}

  bool operator()(Batch& batch) noexcept override {
    auto& slot = static_cast<Slot&>(batch);
    if (!slot.split)
      return true;  // The batch was never split, and the sink will report it as not processed.
    const Nanos time = instance_->process_part(slot, index_);
    if (timed_) slot.split->time += time;
    if (slot.split->pending.fetch_sub(1, std::memory_order_acq_rel) != 1) return false;
    ++slot.operators_done;
    if (timed_) slot.stage_times.push_back(slot.split->time.exchange(0));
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
      places_(config.settings.workers_of(spec_.name)) {}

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

void Replicas::divide(Slot& slot) {
  if (slot.operators_done != position_ || slot.sequence() != next_to_split_++) {
    throw WrongOutput("the PPI split batch " + std::to_string(slot.sequence()) +
                      " for the operator " + name() + " out of order");
  }
  Split& split = *slot.split;
  split.parts.clear();
  for (std::uint32_t item = 0; item < slot.size(); ++item) {
    const auto part =
        static_cast<std::uint32_t>((Wide{mix(spec_.key(slot, item))} * places_.size()) >> 64U);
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
  if (!timed()) return;
  remote_times_ = std::make_unique<StageTimes>();
  remote_times_->name = name();
  remote_times_->replicas = replicas;
}

void Replicas::record_remote_call(Slot& slot, Nanos time) {
  if (slot.operators_done++ != position_) {
    throw WrongOutput("the PPI sent batch " + std::to_string(slot.sequence()) +
                      " to the operator " + name() + " twice, or before an earlier operator");
  }
  if (!remote_times_) return;
  slot.stage_times.push_back(time);
  if (slot.measured()) remote_times_->add(time, slot.size());
}

StageTimes Replicas::times() const {
  if (remote_times_) return *remote_times_;
  StageTimes sum;
  sum.name = name();
  sum.replicas = 0;
  for (const auto& replica : replicas_) sum.merge(replica->times());
  return sum;
}

}  // namespace spb::detail
