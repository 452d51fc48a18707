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
#include "harness/timing/batch_paths.hpp"
#include "harness/timing/stage_times.hpp"
#include "spbench/application.hpp"
#include "spbench/stream.hpp"

namespace spb::detail {

class Replicas final : public ReplicaSet {
 public:
  /// `position` is the number of operators before this one. A keyed operator has a part for each
  /// worker.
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

  /// Declares that the operator's replicas run in that many other processes, and not in this one.
  void set_remote_replicas(std::size_t replicas);
  /// Records that a remote replica processed the batch. Only one thread may call this. Throws
  /// WrongOutput if the batch came out of turn.
  void record_remote_call(Slot& slot, std::size_t replica, CallStamp call, const CoreTimes& core);

  /// Returns how many replicas or parts have been made. No thread may be making one.
  [[nodiscard]] std::size_t instances() const noexcept { return replicas_.size(); }
  [[nodiscard]] bool timed() const noexcept { return config_->time_operators; }
  /// Sums the times of all replicas. The operator must be timed, and no replica may be running.
  [[nodiscard]] StageTimes times() const;

 private:
  class Guarded;
  class GuardedPart;
  Guarded& instance(std::size_t index);
  std::uint32_t part_of(std::uint64_t key);
  void divide(Slot& slot);

  OperatorSpec spec_;
  std::size_t position_;
  const StreamConfig* config_;
  Context* context_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Guarded>> replicas_;
  std::vector<std::unique_ptr<GuardedPart>> parts_;
  std::vector<StageTimes> remote_times_;
  // Only the thread that splits batches uses these members.
  std::vector<std::uint32_t> places_;  // Each part's index in the present Split::parts.
  // This holds each group of keys' part plus 1, or 0 if the group has not been seen.
  std::vector<std::uint16_t> part_of_group_;
  std::size_t groups_seen_ = 0;
  std::uint64_t next_to_split_ = 0;
  ReorderWait reorder_wait_;
};

}  // namespace spb::detail
