// A self-adaptive benchmark, which takes the largest batches that keep the mean latency at a goal.
// An item waits for its batch to fill, so the size has to follow the rate. From a clone:
//
//   export SPBENCH_HOME=examples/adaptive
//   ./spbench exec -bench synthetic_adaptive -label wave -duration 8 -freq-pattern wave,4,1000,9000
//   ./spbench plot -label wave -metric throughput,batch_size,latency_mean_ms
#include <algorithm>
#include <cmath>
#include <spbench/ppi.hpp>

static void run(spb::Stream& stream) {
  const double goal_ms = stream.settings().params.number("goal_ms");
  auto size = static_cast<double>(stream.batch_size());
  double adjusted_s = 0;

  stream.pin(0);
  while (auto batch = stream.next()) {
    for (const auto& op : stream.operators()) op(*batch);
    stream.finish(batch);

    // Judge only what finished since the last change, and let the goal's time pass between changes.
    const double window_s = stream.elapsed_s() - adjusted_s;
    if (window_s < goal_ms / 1000) continue;
    const auto latency_ms = stream.instant(std::min(window_s, 3600.0)).latency_ms;
    if (!latency_ms) continue;
    // Latency is about proportional to the size. The root damps the step, so that it settles.
    size *= std::sqrt(std::clamp(goal_ms / *latency_ms, 0.25, 4.0));
    size = std::clamp(size, 1.0, 100'000.0);
    stream.set_batch_size(static_cast<std::size_t>(std::lround(size)));
    adjusted_s += window_s;
  }
}

SPB_PPI(ppi) { ppi.chain("sequential", run); }
