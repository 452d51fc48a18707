// The operators as a PPI gets them: guarded, checked and, on request, timed.
#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "harness/context.hpp"
#include "harness/stage_times.hpp"
#include "spbench/application.hpp"
#include "spbench/stream.hpp"

namespace spb::detail {

class Replicas final : public ReplicaSet {
 public:
  /// `position` is how many operators come before this one.
  Replicas(OperatorSpec spec, std::size_t position, bool timed, Context& context);
  ~Replicas() override;

  [[nodiscard]] const std::string& name() const override { return spec_.name; }
  [[nodiscard]] OperatorKind kind() const override { return spec_.kind; }
  Replica& at(std::size_t index) override;

  /// For a timed operator, once no replica is running.
  [[nodiscard]] StageTimes times() const;

 private:
  class Guarded;
  OperatorSpec spec_;
  std::size_t position_;
  bool timed_;
  Context* context_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Guarded>> replicas_;
};

}  // namespace spb::detail
