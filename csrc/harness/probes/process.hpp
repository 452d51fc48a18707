// What the kernel knows about this process: CPU time, energy, memory, threads and allowed CPUs.
#pragma once

#include <sys/types.h>

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "harness/probes/energy.hpp"
#include "spbench/detail/units.hpp"

namespace spb::detail {

/// What has been used so far, from no set origin.
struct ResourceUsage {
  Nanos cpu = 0;
  std::optional<std::int64_t> energy_uj;

  [[nodiscard]] ResourceUsage operator-(const ResourceUsage& earlier) const noexcept {
    ResourceUsage since{.cpu = cpu - earlier.cpu, .energy_uj = {}};
    if (energy_uj && earlier.energy_uj) since.energy_uj = *energy_uj - *earlier.energy_uj;
    return since;
  }
};

/// Tells the pipeline's threads from the helpers that only watch it. Safe from any thread.
class ProcessProbe {
 public:
  /// A worker rank reads no energy counters: they are the whole machine's, and slow to read.
  explicit ProcessProbe(bool reads_energy = true) : reads_energy_(reads_energy) {}

  /// Every other thread that exists now is a helper, and this one will launch the pipeline.
  void mark_launcher();
  /// This thread launches it instead, and the earlier launcher becomes a helper.
  void replace_launcher();
  /// Call on a thread that reads or is pinned. A launcher that only waits is not counted.
  void note_thread() noexcept {
    if (!launcher_worked_.load(std::memory_order_relaxed) &&
        __builtin_thread_pointer() == launcher_) [[unlikely]] {
      launcher_worked_.store(true, std::memory_order_relaxed);
    }
  }

  /// Lists the threads again, which takes some tens of microseconds.
  void find_threads();
  /// The most that were alive at once, without the helpers.
  [[nodiscard]] std::size_t threads_seen() const;
  /// One more of them only watches.
  void add_monitor_thread() noexcept { ++monitor_threads_; }
  /// The CPU time is without the helpers'.
  [[nodiscard]] ResourceUsage usage();
  /// Call every few seconds, so that no energy counter wraps twice unseen.
  void poll_energy();

 private:
  bool reads_energy_;
  void* launcher_ = nullptr;
  pid_t launcher_id_ = 0;
  std::atomic<bool> launcher_worked_{false};
  mutable std::mutex mutex_;
  std::map<pid_t, Nanos> helpers_;  // with their CPU time when last seen
  std::vector<pid_t> workers_;
  std::size_t most_workers_ = 0;
  std::atomic<std::size_t> monitor_threads_{0};
  EnergyMeter meter_{EnergyMeter::usual_folder()};
};

[[nodiscard]] std::optional<std::uint64_t> resident_bytes();
/// Unlike getrusage's figure, this does not carry over from the parent process.
[[nodiscard]] std::optional<std::uint64_t> peak_resident_bytes();

[[nodiscard]] std::string host_name();
[[nodiscard]] std::vector<int> allowed_cpus();
/// Throws std::system_error.
void bind_this_thread(const std::vector<int>& cpus);

}  // namespace spb::detail
