// What took time from a run: other processes, the hypervisor, a CPU quota, and stops.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <vector>

#include "harness/probes/cpu_log.hpp"
#include "harness/probes/process.hpp"
#include "spbench/detail/units.hpp"

namespace spb::detail {

/// Each time but `stopped` is a sum over the run's CPUs.
struct Disturbance {
  Nanos span = 0;  // The other times were counted over this much wall time.
  Nanos other_cpu = 0;
  Nanos steal = 0;
  Nanos throttled = 0;
  Nanos stopped = 0;
};

struct DisturbanceTotals {
  Disturbance times;
  /// The longest that any one thread of the run waited for a CPU, behind threads of any process.
  Nanos run_delay = 0;
  Nanos total_run_delay = 0;  // This is the sum over all threads.
  std::size_t threads = 0;
  std::vector<int> cpus;
};

/// Returns how long a thread has been ready to run without running, or 0 if the kernel does not
/// say.
[[nodiscard]] Nanos run_delay_of(pid_t thread, const std::filesystem::path& root = "/");

/// Keeps the kernel's counters as they grew, because the measured span is known only at the end.
/// Any thread may call the probe.
class DisturbanceProbe {
 public:
  /// `root` has the folders proc and sys.
  explicit DisturbanceProbe(std::vector<int> cpus, std::filesystem::path root = "/");

  /// Watches these CPUs too. Call this before the first sample.
  void add_cpus(std::span<const int> cpus);
  /// Notes that the process did not run for this long, although it was not waiting for a CPU.
  void add_stop(Nanos length);
  /// `own_cpu` is the CPU time of all the run's threads and processes at `time`. Returns what
  /// happened since the last sample, or nothing if the kernel does not say.
  std::optional<Disturbance> sample(Nanos time, OwnCpu own_cpu);
  /// Reads how long these threads have waited for a CPU. With `restart`, earlier waits are
  /// forgotten.
  void sample_threads(std::span<const pid_t> threads, bool restart);

  [[nodiscard]] std::optional<DisturbanceTotals> between(Nanos from, Nanos to) const;

 private:
  struct Counters {
    Nanos time = 0;
    OwnCpu own;
    Nanos working = 0;
    Nanos not_working = 0;
    Nanos steal = 0;
    Nanos throttled = 0;
  };
  struct RunDelay {
    Nanos first = 0;
    Nanos last = 0;
  };
  enum Log : std::uint8_t { kNotIdle, kWorking, kSteal, kThrottled, kStopped, kLogs };

  [[nodiscard]] std::optional<Counters> read_counters(Nanos time, OwnCpu own_cpu) const;
  [[nodiscard]] Disturbance from_growth(Nanos span, const std::array<Nanos, kLogs>& growth) const;

  std::filesystem::path root_;
  std::vector<int> cpus_;
  std::vector<std::filesystem::path> quota_files_;  // Each control group with a quota has one.
  mutable std::mutex mutex_;
  std::optional<Counters> last_;
  Nanos unsampled_stop_ = 0;
  std::array<Nanos, kLogs> totals_{};
  std::array<CpuLog, kLogs> logs_;
  std::map<pid_t, RunDelay> run_delays_;
};

}  // namespace spb::detail
