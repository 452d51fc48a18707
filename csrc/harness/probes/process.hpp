// What the kernel knows about this process: CPU time, energy, memory, threads and allowed CPUs.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "harness/probes/energy.hpp"
#include "harness/probes/event_counters.hpp"
#include "spbench/detail/units.hpp"

namespace spb::detail {

/// The resources used so far. The origin is arbitrary, so only differences mean anything.
struct ResourceUsage {
  Nanos cpu = 0;
  Nanos children_cpu = 0;  // This part of `cpu` is that of child processes.
  std::optional<std::int64_t> energy_uj;
  // A difference of two usages has neither of these. They are the time of the reading on
  // CLOCK_MONOTONIC, and the event counts, which are null unless events are counted.
  Nanos read_at = 0;
  std::shared_ptr<const EventReadings> events = nullptr;

  [[nodiscard]] ResourceUsage operator-(const ResourceUsage& earlier) const noexcept {
    ResourceUsage since{.cpu = cpu - earlier.cpu,
                        .children_cpu = children_cpu - earlier.children_cpu,
                        .energy_uj = {}};
    if (energy_uj && earlier.energy_uj) since.energy_uj = *energy_uj - *earlier.energy_uj;
    return since;
  }
};

/// The CPU time of all that is a part of a run.
struct OwnCpu {
  Nanos exact = 0;
  /// This is the time as the kernel's ticks sample it, which is how it counts in /proc/stat. For a
  /// paced run that keeps in step with the ticks, it can be many times the exact time.
  Nanos sampled = 0;
};

/// Tells the pipeline's threads from the helper threads that only monitor the pipeline. Any thread
/// may call the probe.
class ProcessProbe {
 public:
  /// The energy counters cover the whole machine and are slow to read, so a process that does not
  /// report energy turns them off.
  explicit ProcessProbe(bool reads_energy = true) : reads_energy_(reads_energy) {}

  /// Marks this thread as the one that will launch the pipeline, and every other thread that exists
  /// now as a helper.
  void mark_launcher();
  /// Adds event counts to usage(). Call this on the launcher, before it starts any thread. Returns
  /// EventCounters::refusal().
  int count_events();
  /// Makes this thread the launcher, and the earlier launcher a helper.
  void replace_launcher();
  /// Call this on a thread that reads or is pinned. A launcher that only waits is not counted as a
  /// worker.
  void note_thread() noexcept {
    if (!launcher_worked_.load(std::memory_order_relaxed) &&
        __builtin_thread_pointer() == launcher_) [[unlikely]] {
      launcher_worked_.store(true, std::memory_order_relaxed);
    }
  }

  /// Lists the threads again, which takes some tens of microseconds.
  void find_threads();
  [[nodiscard]] std::vector<pid_t> helper_threads() const;
  /// Returns the largest number of threads that were alive at once, without the helpers.
  [[nodiscard]] std::size_t threads_seen() const;
  /// Leaves one more thread out of threads_seen(), because that thread only monitors the pipeline.
  void add_monitor_thread() noexcept { ++monitor_threads_; }
  /// Leaves this process out of usage(), because the pipeline is another program.
  void count_only_children() noexcept { only_children_ = true; }
  /// Returns the usage so far. The CPU time leaves out the helper threads, and includes child
  /// processes.
  [[nodiscard]] ResourceUsage usage();

  /// Declares that another process of this machine, such as a rank, is a part of the run.
  void add_peer(pid_t process);
  /// Declares a process that watches the run. Like a helper, it is no disturbance and no part of
  /// the pipeline.
  void add_profiler(pid_t process);
  /// Returns the CPU time of all that is a part of the run, helpers and peers included.
  [[nodiscard]] OwnCpu own_cpu();
  /// Returns the pipeline's threads as find_threads() last saw them, and each peer's first thread.
  [[nodiscard]] std::vector<pid_t> own_threads() const;
  /// Call this every few seconds, so that no energy counter wraps twice unseen.
  void poll_energy();

 private:
  [[nodiscard]] Nanos process_cpu() const noexcept;
  [[nodiscard]] std::vector<pid_t> list_helpers() const;

  bool reads_energy_;
  std::atomic<bool> only_children_{false};
  void* launcher_ = nullptr;
  pid_t launcher_id_ = 0;
  std::atomic<bool> launcher_worked_{false};
  mutable std::mutex mutex_;
  std::map<pid_t, Nanos> helpers_;  // Each helper thread, with its CPU time when it was last seen.
  std::map<pid_t, OwnCpu> peers_;   // Each peer, likewise.
  pid_t profiler_ = 0;              // The profiler is one of the peers.
  std::vector<pid_t> workers_;
  std::size_t most_workers_ = 0;
  std::atomic<std::size_t> monitor_threads_{0};
  EnergyMeter meter_{EnergyMeter::usual_folder()};
  std::unique_ptr<EventCounters> counters_;
};

[[nodiscard]] std::optional<std::uint64_t> resident_bytes();
/// Unlike getrusage's figure, this does not carry over from the parent process.
[[nodiscard]] std::optional<std::uint64_t> peak_resident_bytes();

[[nodiscard]] std::string host_name();
[[nodiscard]] std::vector<int> allowed_cpus();
/// Throws std::system_error.
void bind_this_thread(const std::vector<int>& cpus);

}  // namespace spb::detail
