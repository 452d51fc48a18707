#include "harness/probes/topology.hpp"

#include <algorithm>
#include <fstream>
#include <map>
#include <set>
#include <string>
#include <tuple>
#include <utility>

namespace spb::detail {
namespace {

/// Of a list of CPUs, this reads the first.
int first_number(const std::filesystem::path& file, int otherwise) {
  int number = 0;
  return std::ifstream(file) >> number ? number : otherwise;
}

/// The file holds a list such as 0-3,8.
std::set<int> read_list(const std::filesystem::path& file) {
  std::set<int> cpus;
  std::ifstream in(file);
  for (int first = 0; in >> first; in.ignore()) {
    int last = first;
    if (in.peek() == '-') in.ignore() >> last;
    for (int cpu = first; cpu <= last; ++cpu) cpus.insert(cpu);
  }
  return cpus;
}

std::filesystem::path folder_of(int cpu, const std::filesystem::path& root) {
  return root / "sys/devices/system/cpu" / ("cpu" + std::to_string(cpu));
}

}  // namespace

std::vector<Core> find_cores(std::span<const int> cpus, const std::filesystem::path& root) {
  // A core sorts by whether it is an efficiency core, its capacity, socket, cache and first CPU.
  std::map<std::tuple<bool, int, int, int, int>, Core> sorted;
  const std::set<int> efficient = read_list(root / "sys/devices/cpu_atom/cpus");
  for (const int cpu : cpus) {
    const auto folder = folder_of(cpu, root);
    sorted[{efficient.contains(cpu), -first_number(folder / "cpu_capacity", 0),
            first_number(folder / "topology/physical_package_id", 0),
            first_number(folder / "cache/index3/shared_cpu_list", 0),
            first_number(folder / "topology/thread_siblings_list", cpu)}]
        .push_back(cpu);
  }
  std::vector<Core> cores;
  cores.reserve(sorted.size());
  for (auto& [key, core] : sorted) cores.push_back(std::move(core));
  return cores;
}

std::vector<int> with_siblings(std::span<const int> cpus, const std::filesystem::path& root) {
  std::set<int> all(cpus.begin(), cpus.end());
  for (const int cpu : cpus)
    all.merge(read_list(folder_of(cpu, root) / "topology/thread_siblings_list"));
  return {all.begin(), all.end()};
}

std::vector<int> pinning_order(std::span<const Core> cores) {
  std::vector<int> order;
  for (const Core& core : cores) order.push_back(core.front());
  for (std::size_t sibling = 1, before = 0; std::exchange(before, order.size()) != order.size();
       ++sibling) {
    for (std::size_t core = cores.size(); core-- != 0;) {
      if (sibling < cores[core].size()) order.push_back(cores[core][sibling]);
    }
  }
  const std::vector<int> once = order;
  order.insert(order.end(), once.rbegin(), once.rend());
  return order;
}

}  // namespace spb::detail
