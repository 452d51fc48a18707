// One run, from making the application to the summary.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "harness/chain_stream.hpp"
#include "harness/config.hpp"
#include "harness/tracer.hpp"

namespace spb::detail {

using MakeApplication = std::function<std::unique_ptr<Application>()>;
using DriveStream = std::function<void(Stream&)>;

/// The figures of a run that ended well. Counts and times leave out the warm-up.
struct Summary {
  std::uint64_t items = 0;
  std::uint64_t warmup_items = 0;
  std::uint64_t batches = 0;
  std::uint64_t bytes_in = 0;
  Nanos elapsed = 0;
  Nanos cpu = 0;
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
  Nanos last_sink = 0;
  Times times;
  std::vector<StageTimes> stages;
  Remarks remarks;
};

struct Progress {
  bool started = false;
  Nanos elapsed = 0;
  std::uint64_t items = 0;
  std::optional<std::uint64_t> planned_items;
  std::vector<TraceRow> rows;  // those that were closed since the last call
};

/// execute() is called once. The other calls are safe from any thread, at any time.
class Run {
 public:
  Run(StreamConfig config, Clock& clock) : config_(std::move(config)), context_(clock) {}

  /// Returns null if the run failed.
  std::unique_ptr<Summary> execute(const MakeApplication& make, const DriveStream& drive);

  /// Ends the run early and closes its trace, without waiting for operators that are busy.
  void stop();
  [[nodiscard]] Progress poll();
  [[nodiscard]] std::optional<Failure> failure() const { return context_.halt.failure(); }

 private:
  void set_up(const MakeApplication& make);
  void monitor(const std::atomic<bool>& over, WaitWord& wake);
  void check_conservation();
  Moment measured_from();
  std::unique_ptr<Summary> summarise();

  StreamConfig config_;
  Context context_;
  std::unique_ptr<Application> application_;
  std::unique_ptr<ChainStream> stream_;
  std::unique_ptr<Tracer> tracer_;
  std::atomic<bool> ready_{false};  // the three above exist
};

}  // namespace spb::detail
