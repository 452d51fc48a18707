// Binds threads to CPUs, and remembers where they went.
#pragma once

#include <algorithm>
#include <cstddef>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#include "harness/probes/process.hpp"
#include "spbench/errors.hpp"

namespace spb::detail {

/// Throws InputError unless the process may use all these CPUs. The kernel would let a thread leave
/// the CPUs that `taskset` gave it.
inline void check_allowed(const std::vector<int>& cpus) {
  const std::vector<int> allowed = allowed_cpus();
  for (const int cpu : cpus) {
    if (std::ranges::binary_search(allowed, cpu)) continue;
    std::string list;
    for (const int each : allowed)
      list.append(list.empty() ? "" : ",").append(std::to_string(each));
    throw InputError("-pin-cpus: the run may not use CPU " + std::to_string(cpu) +
                     ". Choose among " + list + ".");
  }
}

class Placement {
 public:
  /// Binds this thread to the CPU at `index` of `order`, which repeats. Throws std::system_error.
  void pin(const std::vector<int>& order, std::size_t index) {
    const int cpu = order[index % order.size()];
    bind_this_thread({cpu});
    const std::scoped_lock lock(mutex_);
    cpus_[index] = cpu;
  }

  /// Returns the CPU of each pinned thread, in the order of their indices.
  [[nodiscard]] std::vector<int> cpus() const {
    const std::scoped_lock lock(mutex_);
    std::vector<int> cpus;
    cpus.reserve(cpus_.size());
    for (const auto& [index, cpu] : cpus_) cpus.push_back(cpu);
    return cpus;
  }

 private:
  mutable std::mutex mutex_;
  std::map<std::size_t, int> cpus_;
};

}  // namespace spb::detail
