// The harness on rank 0: packs batches for the worker ranks, and keeps what they report.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "harness/core/chain_stream.hpp"
#include "harness/ranks/cpu_log.hpp"
#include "harness/ranks/ranks.hpp"
#include "spbench/serialise.hpp"

namespace spb::detail {

struct RankAccount {
  std::string host;
  std::vector<int> cpus;
  std::size_t threads = 0;
  std::optional<std::uint64_t> peak_resident_bytes;
  std::vector<CpuSample> samples;
  Nanos clock_lead = 0;       // of its clock over the run's
  Nanos round_trip = kNever;  // in which that was found, and twice its greatest error

  /// Between two of the run's times.
  [[nodiscard]] Nanos cpu(Nanos from, Nanos to) const {
    return cpu_at(samples, to + clock_lead) - cpu_at(samples, from + clock_lead);
  }
};

class RankDepot final : public Depot {
 public:
  RankDepot(ChainStream& stream, std::size_t workers);

  [[nodiscard]] bool halted() const noexcept override { return halt_->raised(); }
  void take_greeting(std::size_t rank, std::span<const char> greeting) noexcept override;
  void make_request(const Batch& batch, Leg leg, Message& request) noexcept override;
  void take_reply(std::size_t rank, Batch& batch, Leg leg,
                  std::span<const char> reply) noexcept override;
  void take_time(std::size_t rank, double asked_s, double answered_s,
                 std::span<const char> time) noexcept override;
  void take_account(std::size_t rank, std::span<const char> account) noexcept override;

  /// From rank 1 on.
  [[nodiscard]] const std::vector<RankAccount>& accounts() const noexcept { return accounts_; }

 private:
  template <class Read>
  void take(std::size_t rank, std::span<const char> message, Read read) noexcept;

  ChainStream* stream_;
  Halt* halt_;
  const Serialiser* serialiser_;
  std::vector<RankAccount> accounts_;
};

}  // namespace spb::detail
