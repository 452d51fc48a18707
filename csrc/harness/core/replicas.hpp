// The operators as a PPI gets them: guarded, checked and, on request, timed.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "harness/core/config.hpp"
#include "harness/core/context.hpp"
#include "harness/core/slot.hpp"
#include "harness/core/stage_times.hpp"
#include "spbench/application.hpp"
#include "spbench/stream.hpp"

namespace spb::detail {

class Replicas final : public ReplicaSet {
 public:
  /// `position` is how many operators come before this one. `parts` is for a keyed one.
  Replicas(OperatorSpec spec, std::size_t position, const StreamConfig& config, Context& context);
  ~Replicas() override;

  [[nodiscard]] const std::string& name() const override { return spec_.name; }
  [[nodiscard]] OperatorKind kind() const override { return spec_.kind; }
  Replica& at(std::size_t index) override;
  [[nodiscard]] bool divisible() const override {
    return kind() == OperatorKind::keyed && spec_.key;
  }
  Part& part(std::size_t index) override;
  std::span<const std::uint32_t> split(Batch& batch) noexcept override;

  /// Its replicas are in that many other processes, in place of this one.
  void set_remote_replicas(std::size_t replicas);
  /// One of them has processed the batch, in that time. For one thread. Throws WrongOutput.
  void record_remote_call(Slot& slot, Nanos time);

  [[nodiscard]] bool timed() const noexcept { return config_->time_operators; }
  /// For a timed operator, once no replica is running.
  [[nodiscard]] StageTimes times() const;

 private:
  class Guarded;
  class GuardedPart;
  Guarded& instance(std::size_t index);
  void divide(Slot& slot);

  OperatorSpec spec_;
  std::size_t position_;
  const StreamConfig* config_;
  Context* context_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Guarded>> replicas_;
  std::vector<std::unique_ptr<GuardedPart>> parts_;
  std::unique_ptr<StageTimes> remote_times_;
  // For the thread that splits.
  std::vector<std::uint32_t> places_;  // of each part in the present Split
  std::uint64_t next_to_split_ = 0;
};

}  // namespace spb::detail
