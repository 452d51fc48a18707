// What all parts of one run share.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

#include "harness/core/clock.hpp"
#include "harness/core/failure.hpp"
#include "harness/core/membarrier.hpp"
#include "harness/core/placement.hpp"
#include "harness/core/ppi_log.hpp"
#include "harness/probes/disturbance.hpp"
#include "harness/probes/process.hpp"
#include "harness/probes/topology.hpp"

namespace spb::detail {

class Context {
 public:
  explicit Context(Clock& clock) : clock_(&clock), cycle_scale_(clock.cycle_scale()) {
    threading::has_membarrier();  // The first call can be slow, so it is made before the run.
  }

  /// Does the work that must come just before the start, and that takes too long to be done under
  /// the batcher's lock.
  void prepare_start() {
    const std::scoped_lock lock(start_mutex_);
    if (std::exchange(prepared_, true)) return;
    process.find_threads();
    sample_threads(true);
    if (const std::vector<int> pinned = placement.cpus(); !pinned.empty()) {
      disturbance_of_pinned.emplace(with_siblings(pinned)).sample(0, process.own_cpu());
    }
    disturbance.sample(0, process.own_cpu());
    usage_at_start_ = process.usage();
  }
  /// Reads how long the run's threads have waited for a CPU.
  void sample_threads(bool restart) { disturbance.sample_threads(process.own_threads(), restart); }
  /// Makes this moment time 0. Returns false if another source has done so already.
  bool start() noexcept {
    Nanos unset = kNever;
    return origin_.compare_exchange_strong(unset, clock_->now(), std::memory_order_acq_rel);
  }
  /// Returns the resources that had been used at time 0.
  [[nodiscard]] const ResourceUsage& usage_at_start() const noexcept { return usage_at_start_; }
  [[nodiscard]] bool started() const noexcept {
    return origin_.load(std::memory_order_acquire) != kNever;
  }
  /// Returns the time since the start, or 0 before the start.
  [[nodiscard]] Nanos now() const noexcept { return started() ? running_now() : 0; }
  /// Returns the time since the start, for a caller that knows that the run has started.
  [[nodiscard, gnu::always_inline]] Nanos running_now() const noexcept {
    return clock_->now(cycle_scale_) - origin_.load(std::memory_order_relaxed);
  }
  /// Waits until `deadline`, or until Halt::wake() no longer holds `seen`.
  void wait_until(Nanos deadline, std::uint32_t seen) noexcept {
    clock_->wait_until(origin_.load(std::memory_order_relaxed) + deadline, halt.wake(), seen);
  }

  Halt halt;
  ProcessProbe process;
  DisturbanceProbe disturbance{allowed_cpus()};
  // This watches only the cores that threads are pinned to. It is set up before the start.
  std::optional<DisturbanceProbe> disturbance_of_pinned;
  Placement placement;
  PpiLog ppi_log;

 private:
  // Every batch reads these, so they are kept away from all that the monitor writes.
  alignas(threading::kCacheLine) Clock* clock_;
  std::uint64_t cycle_scale_;
  std::atomic<Nanos> origin_{kNever};
  std::mutex start_mutex_;
  bool prepared_ = false;
  ResourceUsage usage_at_start_;
};

}  // namespace spb::detail
