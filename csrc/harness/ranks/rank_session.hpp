// One process's part in a run on ranks, from joining the other ranks until leaving them.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/core/plugins.hpp"
#include "harness/ranks/rank_coordinator.hpp"
#include "harness/ranks/rank_group.hpp"

namespace spb::detail {

/// Where one rank ran, and what it used.
struct RankUsage {
  std::string host;
  std::vector<int> cpus;
  std::size_t threads = 0;
  std::optional<std::uint64_t> peak_resident_bytes;
  Nanos cpu = 0;  // This covers only the measured span.
};

class RankSession {
 public:
  /// Loads both plug-ins, and returns when every rank has done so.
  RankSession(const std::string& application_path, const std::string& ppi_path);

  [[nodiscard]] std::size_t rank() const noexcept { return group_->rank(); }

  /// On rank 0, returns the functions that drive the run. Throws InputError unless the launcher
  /// started that many workers.
  Drivers drivers(std::size_t workers);
  /// On rank 0, after a run that ended well, returns the usage of every rank in order.
  [[nodiscard]] std::vector<RankUsage> usage(const Summary& summary) const;

  /// On any other rank, processes batches until the run is over.
  void serve(const Setup& setup, const StreamConfig& config);
  /// Waits for all ranks, after a run that ended well.
  void leave() { group_->leave(); }

 private:
  ApplicationEntry* make_application_;
  std::unique_ptr<RankGroup> group_;
  std::optional<ChainCoordinator> coordinator_;
};

}  // namespace spb::detail
