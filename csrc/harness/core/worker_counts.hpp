// Holds a run to `-workers` and `-nthreads`, so that its row claims no split that the PPI did not
// make.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>

#include "harness/core/chain_stream.hpp"
#include "harness/core/summary.hpp"

namespace spb::detail {

/// Throws WrongOutput unless the PPI made as many instances of each operator as it should have.
inline void check_worker_counts(ChainStream& stream) {
  if (stream.settings().workers.empty()) return;
  for (std::size_t i = 0; i < stream.operators().size(); ++i) {
    const std::size_t wanted = stream.workers_of(stream.operators()[i]);
    if (const std::size_t made = stream.replicas()[i]->instances(); made != wanted) {
      throw WrongOutput("the PPI did not honour -workers: it made " + std::to_string(made) +
                        " of the operator " + stream.operators()[i].name() + " in place of " +
                        std::to_string(wanted) + ". Take the number from Settings::workers_of");
    }
  }
}

/// Warns of each keyed operator that ran as one instance, though `asked` gives it several workers.
/// The stream's own settings cannot tell, because they have one thread if nothing else scales.
inline void warn_of_serial_keys(ChainStream& stream, const Settings& asked) {
  for (const auto& set : stream.replicas()) {
    const std::size_t workers = asked.workers_of(set->name());
    if (!set->divisible() || workers == 1 || set->instances() > 1) continue;
    const std::string source = stream.name().empty() ? "" : " of " + stream.name();
    stream.warn(
        "keyed_serial",
        "The keyed operator " + set->name() + source + " ran on one worker and not on " +
            std::to_string(workers) +
            ", because this benchmark does not divide keys. Allow for that when you compare "
            "it with one that does.");
  }
}

/// Adds the figures that the warnings use in place of `nthreads` when stages differ in workers.
inline void add_worker_counts(const ChainStream& stream, Summary& summary) {
  if (stream.settings().workers.empty()) return;
  std::uint64_t total = 0;
  std::uint64_t most = 0;
  std::uint64_t fewest = ~std::uint64_t{0};
  for (const OperatorHandle& each : stream.operators()) {
    const std::uint64_t workers = stream.workers_of(each);
    total += workers;
    most = std::max(most, workers);
    fewest = std::min(fewest, workers);
  }
  summary.figures["total_workers"] = total;
  summary.figures["most_workers"] = most;
  summary.figures["fewest_workers"] = fewest;
}

}  // namespace spb::detail
