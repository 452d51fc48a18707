// The harness on a worker rank: applies operators to the batches that rank 0 sends.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "harness/core/failure.hpp"
#include "harness/core/slot.hpp"
#include "harness/probes/cpu_log.hpp"
#include "harness/probes/process.hpp"
#include "harness/ranks/rank_group.hpp"
#include "harness/ranks/rank_messages.hpp"
#include "spbench/serialise.hpp"

namespace spb::detail {

class ChainWorker final : public RankWorker {
 public:
  ChainWorker(std::function<std::unique_ptr<Application>()> make, bool timed);

  void set_up(Message& ready) override;
  void process(std::span<const char> request, Message& reply) override;
  void idle() override;
  void write_time(Message& time) override;
  void write_report(Message& report) override;

 private:
  template <class Write>
  void write_message(Message& message, Write write);
  void sample();

  std::function<std::unique_ptr<Application>()> make_;
  bool timed_;
  std::unique_ptr<Application> application_;
  const Serialiser* serialiser_ = nullptr;
  std::vector<std::string> operator_labels_;  // How error messages name each operator.
  // An operator that stays on rank 0 is null here.
  std::vector<std::unique_ptr<Operator>> operators_;
  std::vector<CoreSampler> samplers_;  // There is one for each operator.
  std::vector<RemoteCall> calls_;      // These are the timed calls on the present batch.
  std::unique_ptr<Slot> slot_;
  const char* activity_ = "setting up the application";
  Halt halt_;
  ProcessProbe process_{false};
  CpuLog log_;
};

}  // namespace spb::detail
