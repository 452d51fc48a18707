// The figures of a stream that ended well, and those of several together.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

#include "harness/core/chain_stream.hpp"

namespace spb::detail {

/// A count or a measurement, which reaches Python as an int or a float.
using Figure = std::variant<std::uint64_t, double>;

/// Counts and times leave out the warm-up.
struct Summary {
  std::uint64_t items = 0;
  std::uint64_t warmup_items = 0;
  std::uint64_t batches = 0;
  std::uint64_t bytes_in = 0;
  UsageSample from;  // the measured span
  UsageSample to;
  std::optional<std::uint64_t> peak_resident_bytes;
  std::size_t nthreads = 1;
  std::size_t threads_seen = 0;
  std::size_t operators = 0;
  bool replicable = false;
  std::uint64_t digest = 0;
  ArrivalTotals arrivals;
  std::uint64_t in_flight_at_end = 0;
  std::size_t largest_batch = 0;
  Nanos longest_transit = 0;
  Nanos shortest_transit = 0;
  Times times;  // of the items, or of a query's results
  /// Figures that Python gets under these names. A summary of several sources does not add up those
  /// of its sources.
  std::map<std::string, Figure> figures;
  std::vector<StageTimes> stages;
  std::vector<Nanos> batch_times;  // of each stage, for one batch after another
  Preset preset;
  Remarks remarks;
  std::map<std::string, double> notes;
  std::vector<std::unique_ptr<Summary>> sources;  // each one's own, if there are several

  [[nodiscard]] Nanos elapsed() const noexcept { return to.time - from.time; }
};

/// Throws WrongOutput unless the stream was read to its end, and all of it came out.
void check_item_counts(ChainStream& stream);
/// Closes the stream's output. Returns null, and halts the run, if nothing was measured.
std::unique_ptr<Summary> summarise(ChainStream& stream, Context& context);
/// The run's own figures. One source's are that already.
std::unique_ptr<Summary> combine(std::vector<std::unique_ptr<Summary>> sources);

}  // namespace spb::detail
