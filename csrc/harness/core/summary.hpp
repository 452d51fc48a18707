// The figures of a stream that ended well, and those of several streams together.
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
  UsageSample from;  // `from` and `to` bound the measured span.
  UsageSample to;
  std::optional<std::uint64_t> peak_resident_bytes;
  std::size_t nthreads = 1;
  std::size_t threads_seen = 0;
  std::size_t operators = 0;
  std::size_t serial_operators = 0;
  bool replicable = false;
  std::optional<DisturbanceTotals> disturbance;
  std::optional<DisturbanceTotals> disturbance_of_pinned;
  std::vector<int> placement;  // The CPU of each pinned thread.
  std::uint64_t digest = 0;
  ArrivalTotals arrivals;
  std::uint64_t in_flight_at_end = 0;
  std::size_t largest_batch = 0;
  Nanos longest_transit = 0;
  Nanos shortest_transit = 0;
  Times times;  // The times of the items, or of a StreamAdapter's results.
  /// Python gets each of these figures under its own name, so a new figure needs only an entry
  /// here. If only some runs have the figure, also list it in kOptionalFigures in
  /// bindings/to_python.cpp. combine() adds up only "results".
  std::map<std::string, Figure> figures;
  // The members from here to `slowest` are empty unless stages are timed.
  std::vector<StageTimes> stages;
  std::vector<Nanos> batch_times;  // The time of each stage, for one batch after another.
  ResponseSplits splits;
  Nanos arrival_wait = 0;  // The source waited this long for arrivals, the warm-up included.
  std::vector<TimelineCall> stretch;
  std::vector<SlowBatch> slowest;
  Preset preset;
  Remarks remarks;
  std::map<std::string, double> notes;
  // Each source's own summary, if there are several sources.
  std::vector<std::unique_ptr<Summary>> sources;

  [[nodiscard]] Nanos elapsed() const noexcept { return to.time - from.time; }
};

/// Throws WrongOutput unless the stream was read to its end, and all of it came out.
void check_item_counts(ChainStream& stream);
/// Closes the stream's output. Returns null, and halts the run, if nothing was measured.
std::unique_ptr<Summary> summarise(ChainStream& stream, Context& context);
/// Combines the sources' summaries into that of the run. The summary of a single source is returned
/// as it is.
std::unique_ptr<Summary> combine(std::vector<std::unique_ptr<Summary>> sources);

}  // namespace spb::detail
