// One run, from making the application to the summary.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "harness/core/chain_stream.hpp"
#include "harness/core/config.hpp"
#include "harness/core/stream_adapter.hpp"
#include "harness/core/summary.hpp"
#include "harness/core/tracer.hpp"

namespace spb::detail {

/// Each source has an application of its own.
using MakeApplication = std::function<std::unique_ptr<Application>(std::size_t source)>;
using DriveStreams = std::function<void(std::span<Stream* const>)>;

struct Progress {
  bool started = false;
  Nanos elapsed = 0;
  std::uint64_t items = 0;
  std::optional<std::uint64_t> planned_items;
  TraceRows rows;                      // The trace rows that were closed since the last poll.
  std::vector<PolicySwitch> switches;  // The policy switches since the last poll.
};

/// execute() is called once. The other calls are safe from any thread, at any time.
class Run {
 public:
  /// The run has a stream for each configuration. The first configuration gives the trace interval
  /// and the pinning for all.
  Run(std::vector<StreamConfig> configs, Clock& clock)
      : configs_(std::move(configs)), context_(clock) {}

  /// Returns null if the run failed. `drive` drives the streams of a Chain, and an application of
  /// any other kind needs an adapter from `make_adapter`.
  std::unique_ptr<Summary> execute(const MakeApplication& make, const DriveStreams& drive,
                                   const MakeAdapter& make_adapter = {});

  /// Ends the run early and closes its trace, without waiting for operators that are busy.
  void stop();
  [[nodiscard]] Progress poll();
  void note(const std::string& name, double value) { context_.ppi_log.note(name, value); }
  [[nodiscard]] std::optional<Failure> failure() const { return context_.halt.failure(); }
  /// Returns the first source's configuration.
  [[nodiscard]] const StreamConfig& config() const noexcept { return configs_.front(); }
  [[nodiscard]] ProcessProbe& process() noexcept { return context_.process; }

 private:
  void set_up(const MakeApplication& make, const MakeAdapter& make_adapter);
  std::unique_ptr<Summary> make_summary();
  void add_event_counts(Summary& summary) const;

  std::vector<StreamConfig> configs_;
  int counters_refusal_ = 0;  // This is EventCounters::refusal().
  Context context_;
  std::vector<std::unique_ptr<Application>> applications_;
  std::vector<std::unique_ptr<ChainStream>> chains_;
  std::unique_ptr<StreamAdapter> adapter_;
  std::vector<ChainStream*> streams_;  // These point to `chains_`, or to the adapter's input.
  std::unique_ptr<Tracer> tracer_;
  std::atomic<bool> ready_{false};  // All the members above have been set up.
};

}  // namespace spb::detail
