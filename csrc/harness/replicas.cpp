#include "harness/replicas.hpp"

#include <stdexcept>
#include <utility>

#include "harness/slot.hpp"

namespace spb::detail {

class alignas(kCacheLine) Replicas::Guarded final : public Replica {
 public:
  explicit Guarded(const Replicas& set)
      : set_(&set),
        context_(set.context_),
        operator_(set.spec_.make()),
        times_(set.timed_ ? std::make_unique<StageTimes>() : nullptr),
        position_(set.position_),
        in_order_(set.kind() != OperatorKind::stateless) {}

  void operator()(Batch& batch) noexcept override {
    if (context_->halt.raised()) [[unlikely]] {
      return;
    }
    auto& slot = static_cast<Slot&>(batch);
    try {
      if (slot.operators_done++ != position_) [[unlikely]] {
        complain(batch, "twice, or before an earlier operator");
      }
      if (in_order_ && batch.sequence() != expected_++) [[unlikely]] {
        complain(batch, "out of order, though it is not stateless");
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

  [[nodiscard]] const StageTimes& times() const noexcept { return *times_; }

 private:
  // These are out of line so that the call above needs next to no stack frame.
  [[gnu::noinline]] void process_timed(Slot& slot) {
    const Nanos start = context_->now();
    operator_->process(slot);
    slot.stage_times.push_back(context_->now() - start);
    if (slot.measured()) times_->add(slot.stage_times.back(), slot.size());
  }
  [[gnu::noinline]] void raise() const noexcept {
    context_->halt.raise_current("the operator " + set_->name());
  }
  [[noreturn, gnu::noinline]] void complain(const Batch& batch, const char* fault) const {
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

Replicas::Replicas(OperatorSpec spec, std::size_t position, bool timed, Context& context)
    : spec_(std::move(spec)), position_(position), timed_(timed), context_(&context) {}

Replicas::~Replicas() = default;

Replica& Replicas::at(std::size_t index) {
  if (index != 0 && kind() != OperatorKind::stateless) {
    throw std::logic_error("the operator " + name() + " is not replicable");
  }
  const std::scoped_lock lock(mutex_);
  while (replicas_.size() <= index) replicas_.push_back(std::make_unique<Guarded>(*this));
  return *replicas_[index];
}

StageTimes Replicas::times() const {
  StageTimes sum;
  sum.name = name();
  sum.replicas = 0;
  for (const auto& replica : replicas_) sum.merge(replica->times());
  return sum;
}

}  // namespace spb::detail
