#include "harness/ranks/rank_session.hpp"

#include <cstdio>

#include "harness/ranks/rank_worker.hpp"

namespace spb::detail {

RankSession::RankSession(const std::string& application_path, const std::string& ppi_path)
    : make_application_(load_application(application_path)),
      group_(find_entry<JoinRanks>(ppi_path, "spb_join_ranks", "ranks")()) {}

Drivers RankSession::drivers(std::size_t workers) {
  if (group_->size() != workers + 1) {
    throw InputError("-nthreads " + std::to_string(workers) + " needs " +
                     std::to_string(workers + 1) + " ranks, and the launcher joined " +
                     std::to_string(group_->size()) +
                     ". Leave their number to spbench, and give srun an --mpi that Open MPI has.");
  }
  const auto coordinate = [this, workers](std::span<Stream* const> streams) {
    auto& stream = static_cast<ChainStream&>(*streams.front());
    group_->coordinate(stream, coordinator_.emplace(stream, workers));
  };
  const auto refuse = [](QueryStream&) { throw InputError("a query cannot run on ranks."); };
  return {.chains = coordinate, .query = refuse};
}

std::vector<RankUsage> RankSession::usage(const Summary& summary) const {
  std::vector<RankUsage> ranks{{.host = host_name(),
                                .cpus = allowed_cpus(),
                                .threads = summary.threads_seen,
                                .peak_resident_bytes = summary.peak_resident_bytes,
                                .cpu = (summary.to.usage - summary.from.usage).cpu}};
  if (!coordinator_) return ranks;
  for (const RankReport& worker : coordinator_->reports()) {
    ranks.push_back({.host = worker.host,
                     .cpus = worker.cpus,
                     .threads = worker.threads,
                     .peak_resident_bytes = worker.peak_resident_bytes,
                     .cpu = worker.cpu(summary.from.time, summary.to.time)});
  }
  return ranks;
}

void RankSession::serve(const Setup& setup, const StreamConfig& config) {
  ChainWorker worker([&] { return std::unique_ptr<Application>(make_application_(setup)); },
                     config.time_operators);
  group_->serve(worker, config.settings);
  std::fflush(nullptr);  // The process ends without flushing what a plug-in printed.
}

}  // namespace spb::detail
