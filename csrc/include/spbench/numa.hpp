// The NUMA nodes that a process may run on, and a copy of an input in each one's memory.
#pragma once

#include <sched.h>

#include <cstddef>
#include <filesystem>
#include <future>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "spbench/memory.hpp"

namespace spb {

/// The nodes are numbered from 0. A machine that tells nothing has one node.
class NumaNodes {
 public:
  /// `root` is the folder that holds /sys.
  explicit NumaNodes(const std::filesystem::path& root = "/") {
    cpu_set_t allowed{};
    sched_getaffinity(0, sizeof allowed, &allowed);
    std::map<std::string, std::size_t> numbers;
    for (std::size_t cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
      if (!CPU_ISSET(cpu, &allowed)) continue;
      const auto [found, is_new] = numbers.try_emplace(name_of_node(root, cpu), cpus_.size());
      if (is_new) cpus_.emplace_back();
      CPU_SET(cpu, &cpus_[found->second]);
      node_by_cpu_.resize(cpu + 1);
      node_by_cpu_[cpu] = found->second;
    }
    if (cpus_.empty()) cpus_.emplace_back();
  }

  [[nodiscard]] std::size_t size() const noexcept { return cpus_.size(); }
  /// Returns the calling thread's node, which may change unless the thread is pinned.
  [[nodiscard]] std::size_t current() const noexcept {
    if (size() == 1) return 0;
    const auto cpu = static_cast<std::size_t>(sched_getcpu());
    return cpu < node_by_cpu_.size() ? node_by_cpu_[cpu] : 0;
  }
  /// Calls `work` on a new thread that stays on the node, and waits for it.
  void run_on(std::size_t node, auto work) const {
    std::async(std::launch::async, [&] {
      sched_setaffinity(0, sizeof(cpu_set_t), &cpus_[node]);
      work();
    }).get();
  }

 private:
  static std::string name_of_node(const std::filesystem::path& root, std::size_t cpu) {
    std::error_code absent;
    const auto folder = root / "sys/devices/system/cpu" / ("cpu" + std::to_string(cpu));
    for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
      if (std::string name = entry.path().filename(); name.starts_with("node")) return name;
    }
    return {};
  }

  std::vector<cpu_set_t> cpus_;
  std::vector<std::size_t> node_by_cpu_;
};

/// The kernel puts a page on the node that first touches it, so a thread of each node makes that
/// node's copy. The original serves the node that made it, and must outlive this object.
template <class T>
class NodeCopies {
 public:
  /// No copy is made unless it is `wanted`, and all copies fit in half of the available memory.
  NodeCopies(std::span<const T> original, bool wanted, NumaNodes nodes = NumaNodes())
      : original_(original), nodes_(std::move(nodes)) {
    const std::size_t others = nodes_.size() - 1;
    if (!wanted || others == 0 || others * original.size_bytes() > available_memory() / 2) return;
    copies_.resize(nodes_.size());
    for (std::size_t node = 0, own = nodes_.current(); node < nodes_.size(); ++node) {
      if (node == own) continue;
      nodes_.run_on(node,
                    [&] { copies_[node] = std::vector<T>(original.begin(), original.end()); });
    }
  }

  /// Returns the copy on the calling thread's node.
  [[nodiscard]] std::span<const T> local() const noexcept {
    if (copies_.empty()) return original_;
    const std::vector<T>& copy = copies_[nodes_.current()];
    return copy.empty() ? original_ : std::span<const T>(copy);
  }

 private:
  std::span<const T> original_;
  NumaNodes nodes_;
  std::vector<std::vector<T>> copies_;
};

}  // namespace spb
