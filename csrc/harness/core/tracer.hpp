// Joins the source's and the sink's halves of each trace row with samples of CPU, energy and
// memory.
#pragma once

#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "harness/core/chain_stream.hpp"

namespace spb::detail {

struct TraceRow {
  SinkRow sink;
  ArrivalRow arrival;
  std::optional<double> cpu_percent;
  std::optional<double> power_w;
  std::optional<std::uint64_t> resident_bytes;
  // This covers the time since the last row that has one. It is counted too coarsely for every row
  // of a fine trace to have its own.
  std::optional<Disturbance> disturbance;
};

struct TraceRows {
  std::vector<TraceRow> whole;
  std::vector<std::vector<TraceRow>> by_source;  // This is empty unless there are several sources.
};

/// The source and the sink close a trace interval themselves, by their own stamps, so no count
/// depends on when the tracer runs. The tracer closes the intervals in which they were idle. Any
/// thread may call it.
class Tracer {
 public:
  Tracer(std::span<ChainStream* const> streams, Context& context);

  /// Call this just after each interval ends.
  void sample();
  /// Call this just after the warm-up ends.
  void end_warmup();
  /// Adds the last, shorter interval. Later calls of sample() or finish() do nothing.
  void finish();
  [[nodiscard]] TraceRows take_rows();

 private:
  /// One stream's half rows, which wait here for their other halves.
  struct SourceRows {
    ChainStream* stream = nullptr;
    std::optional<Nanos> end;
    std::deque<SinkRow> sink_rows;
    std::deque<ArrivalRow> arrival_rows;
    std::vector<TraceRow> rows;  // The stream's own whole rows, if it is one of several.

    [[nodiscard]] bool has_row() const { return !sink_rows.empty() && !arrival_rows.empty(); }
    TraceRow pop_row();
  };

  void collect(bool last);
  [[nodiscard]] std::optional<Nanos> end_time(ChainStream& stream);
  [[nodiscard]] TraceRow add_up_sources();
  void join(const UsageSample& sample);
  void sample_disturbance(bool restart);
  void share_out_disturbance(std::span<TraceRow> rows);

  Context* context_;
  double cores_;
  std::mutex mutex_;
  bool finished_ = false;
  std::vector<SourceRows> sources_;
  // The usage in this sample counts from time 0.
  UsageSample sampled_{.time = 0, .usage = {.cpu = 0, .children_cpu = 0, .energy_uj = 0}};
  double cpu_at_row_start_ = 0;
  std::optional<double> energy_at_row_start_ = 0;
  Nanos disturbance_sampled_at_ = 0;
  Disturbance unreported_;  // No row has this yet.
  std::vector<TraceRow> rows_;
};

}  // namespace spb::detail
