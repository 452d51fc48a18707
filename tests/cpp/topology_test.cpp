// The order in which threads are pinned, on made-up machines.
#include "harness/probes/topology.hpp"

#include <numeric>
#include <set>

#include "support.hpp"

namespace spb::detail::testing {
namespace {

struct MadeUpMachine : TempFolder {
  void add_core(const std::vector<int>& cpus, int socket = 0, int cache = 0, int capacity = 1024) {
    std::string siblings;
    for (const int cpu : cpus) siblings += (siblings.empty() ? "" : ",") + std::to_string(cpu);
    for (const int cpu : cpus) {
      const std::filesystem::path at = "sys/devices/system/cpu/cpu" + std::to_string(cpu);
      write_at(at / "topology/thread_siblings_list", siblings + "\n");
      write_at(at / "topology/physical_package_id", std::to_string(socket) + "\n");
      write_at(at / "cache/index3/shared_cpu_list", std::to_string(cache) + "-999\n");
      write_at(at / "cpu_capacity", std::to_string(capacity) + "\n");
      all.insert(cpu);
    }
  }
  [[nodiscard]] std::vector<int> first(std::size_t threads, std::vector<int> allowed = {}) const {
    if (allowed.empty()) allowed.assign(all.begin(), all.end());
    std::vector<int> order = pinning_order(find_cores(allowed, folder));
    order.resize(threads, -1);
    return order;
  }
  std::set<int> all;
};

TEST(Topology, NeighbouringNumbersThatShareACoreComeLast) {
  MadeUpMachine machine;
  for (const int cpu : {0, 2, 4, 6}) machine.add_core({cpu, cpu + 1});
  EXPECT_EQ(machine.first(8), (std::vector{0, 2, 4, 6, 7, 5, 3, 1}));
}

TEST(Topology, OneSocketIsFilledBeforeTheNextThoughTheirNumbersAlternate) {
  MadeUpMachine machine;
  for (const int cpu : {0, 1, 2, 3, 4, 5}) machine.add_core({cpu, cpu + 6}, cpu % 2, cpu % 2);
  EXPECT_EQ(machine.first(7), (std::vector{0, 2, 4, 1, 3, 5, 11}));
}

TEST(Topology, CoresThatShareACacheStayTogether) {
  MadeUpMachine machine;
  for (const int cpu : {0, 1, 2, 3}) machine.add_core({cpu}, 0, cpu % 2);
  EXPECT_EQ(machine.first(4), (std::vector{0, 2, 1, 3}));
}

TEST(Topology, BigCoresComeBeforeLittleOnes) {
  MadeUpMachine machine;
  for (const int cpu : {0, 1, 2, 3}) machine.add_core({cpu}, 0, 0, cpu < 2 ? 446 : 1024);
  EXPECT_EQ(machine.first(4), (std::vector{2, 3, 0, 1}));
}

TEST(Topology, EfficiencyCoresComeAfterPerformanceCoresAndBeforeTheirSiblings) {
  MadeUpMachine machine;
  for (const int cpu : {0, 1, 6}) machine.add_core({cpu});
  for (const int cpu : {2, 4}) machine.add_core({cpu, cpu + 1});
  machine.write_at("sys/devices/cpu_atom/cpus", "0-1,6\n");
  EXPECT_EQ(machine.first(7), (std::vector{2, 4, 0, 1, 6, 5, 3}));
}

TEST(Topology, OnlyAllowedCpusCountAndSiblingsCountOnce) {
  MadeUpMachine machine;
  for (const int cpu : {0, 1, 2, 3}) machine.add_core({cpu, cpu + 4});
  EXPECT_EQ(find_cores(std::vector{1, 5, 6}, machine.folder), (std::vector<Core>{{1, 5}, {6}}));
  EXPECT_EQ(with_siblings(std::vector{6, 1, 5}, machine.folder), (std::vector{1, 2, 5, 6}));
  EXPECT_EQ(machine.first(3, {1, 5, 6}), (std::vector{1, 6, 5}));
}

TEST(Topology, WithOneCoreToSpareTheSinkAndTheSourceShareIt) {
  for (const int siblings : {1, 2, 4}) {
    MadeUpMachine machine;
    for (int core = 0; core < 16; ++core) {
      std::vector<int> cpus(static_cast<std::size_t>(siblings));
      std::iota(cpus.begin(), cpus.end(), core * siblings);
      machine.add_core(cpus, core / 8, core / 8);
    }
    const std::vector<int> order = machine.first(17);
    for (std::size_t worker = 0; worker < 15; ++worker) EXPECT_EQ(order[worker] / siblings, worker);
    EXPECT_EQ(order[15] / siblings, 15);
    EXPECT_EQ(order[16] / siblings, 15);
  }
}

TEST(Topology, WhereTheKernelSaysNothingEachCpuIsACore) {
  const MadeUpMachine machine;
  EXPECT_EQ(machine.first(6, {3, 8, 9}), (std::vector{3, 8, 9, 9, 8, 3}));
}

}  // namespace
}  // namespace spb::detail::testing
