// The harness on rank 0: packs batches for the worker ranks, and keeps what they report.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/core/chain_stream.hpp"
#include "harness/probes/cpu_log.hpp"
#include "harness/ranks/rank_group.hpp"
#include "harness/ranks/rank_messages.hpp"
#include "spbench/serialise.hpp"

namespace spb::detail {

struct RankReport {
  std::string host;
  std::vector<int> cpus;
  std::size_t threads = 0;
  std::optional<std::uint64_t> peak_resident_bytes;
  std::vector<CpuSample> samples;
  Nanos clock_offset = 0;  // How far the worker's clock is ahead of the run's.
  // The round trip that measured the offset, which is twice the offset's greatest error.
  Nanos round_trip = kNever;

  /// Returns the CPU time that the worker used between two times on the run's clock.
  [[nodiscard]] Nanos cpu(Nanos from, Nanos to) const {
    return cpu_at(samples, to + clock_offset) - cpu_at(samples, from + clock_offset);
  }
};

class ChainCoordinator final : public RankCoordinator {
 public:
  ChainCoordinator(ChainStream& stream, std::size_t workers);

  [[nodiscard]] bool halted() const noexcept override { return halt_->raised(); }
  void read_ready_message(std::size_t rank, std::span<const char> ready) noexcept override;
  void make_request(const Batch& batch, OperatorRange range, Message& request) noexcept override;
  void read_reply(std::size_t rank, Batch& batch, OperatorRange range,
                  std::span<const char> reply) noexcept override;
  void read_time(std::size_t rank, double asked_s, double answered_s,
                 std::span<const char> time) noexcept override;
  void read_report(std::size_t rank, std::span<const char> report) noexcept override;

  /// Returns the workers' reports, starting with rank 1.
  [[nodiscard]] const std::vector<RankReport>& reports() const noexcept { return reports_; }

 private:
  template <class Read>
  void read_message(std::size_t rank, std::span<const char> message, Read read) noexcept;

  ChainStream* stream_;
  Halt* halt_;
  const Serialiser* serialiser_;
  std::vector<RemoteCall> calls_;  // These are the calls of the reply that is being read.
  std::vector<RankReport> reports_;
};

}  // namespace spb::detail
