// Joins the source's and the sink's halves of each trace row with samples of CPU and memory.
#pragma once

#include <cstdint>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "harness/chain_stream.hpp"

namespace spb::detail {

struct TraceRow {
  SinkRow sink;
  ArrivalRow arrival;
  std::optional<double> cpu_percent;
  std::optional<std::uint64_t> resident_bytes;
};

/// The source and the sink close an interval themselves, by their own stamps, so no count depends
/// on when this runs. It closes the intervals in which they were idle. Safe from any thread.
class Tracer {
 public:
  Tracer(ChainStream& stream, Context& context)
      : stream_(&stream), context_(&context), cores_(static_cast<double>(allowed_cpus().size())) {}

  /// Call just after each interval ends.
  void sample();
  /// Adds the last, shorter interval. Later calls of either do nothing.
  void finish();
  [[nodiscard]] std::vector<TraceRow> take_rows();

 private:
  struct CpuSample {
    Nanos time = 0;
    Nanos cpu = 0;  // since time 0
  };
  void collect(bool last);
  [[nodiscard]] std::optional<Nanos> natural_end();
  void join(const CpuSample& sample);

  ChainStream* stream_;
  Context* context_;
  double cores_;
  std::mutex mutex_;
  bool finished_ = false;
  std::deque<SinkRow> sink_rows_;
  std::deque<ArrivalRow> arrival_rows_;
  CpuSample sampled_;
  double cpu_at_row_start_ = 0;
  std::vector<TraceRow> rows_;
};

}  // namespace spb::detail
