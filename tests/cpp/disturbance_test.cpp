// What the kernel's counters say about a run's disturbance, on a made-up /proc.
#include "harness/probes/disturbance.hpp"

#include "support.hpp"

namespace spb::detail::testing {
namespace {

constexpr Nanos kHundredth = 10'000'000;

struct MadeUpKernel : TempFolder {
  /// The times of one CPU, in hundredths of a second.
  struct Cpu {
    int user = 0, system = 0, idle = 0, softirq = 0, steal = 0;
  };
  void set_cpus(const std::vector<Cpu>& cpus) const {
    std::string text = "cpu  9 9 9 9 9 9 9 9 0 0\n";
    for (std::size_t i = 0; i < cpus.size(); ++i) {
      text += "cpu" + std::to_string(i);
      const auto [user, system, idle, softirq, steal] = cpus[i];
      for (const int ticks : {user, 0, system, idle, 0, 0, softirq, steal, 0, 0})
        text += " " + std::to_string(ticks);
      text += '\n';
    }
    write_at("proc/stat", text + "intr 1 2 3\n");
  }
  /// Returns the totals over one second, in which `meanwhile` changes the counters.
  [[nodiscard]] DisturbanceTotals over_a_second(std::vector<int> cpus, int own,
                                                const auto& meanwhile) const {
    set_cpus({{}, {}, {}});
    DisturbanceProbe probe(std::move(cpus), folder);
    probe.sample(0, {});
    meanwhile(probe);
    probe.sample(100 * kHundredth, {.exact = own * kHundredth, .sampled = own * kHundredth});
    return probe.between(0, 100 * kHundredth).value_or(DisturbanceTotals{});
  }
};

TEST(Disturbance, OthersAreWhatTheAllowedCpusDidBesidesTheRunAndInterrupts) {
  const MadeUpKernel kernel;
  const auto totals = kernel.over_a_second({0, 2}, 100, [&](auto&) {
    kernel.set_cpus({{.user = 90, .steal = 10},
                     {.user = 100},
                     {.user = 30, .system = 10, .idle = 55, .softirq = 5}});
  });
  EXPECT_EQ(totals.times.other_cpu, 30 * kHundredth);
  EXPECT_EQ(totals.times.steal, 10 * kHundredth);
}

TEST(Disturbance, ARunOnWhichEveryTickFallsIsNotItsOwnDisturbance) {
  const MadeUpKernel kernel;
  kernel.set_cpus({{}});
  DisturbanceProbe probe({0}, kernel.folder);
  probe.sample(0, {});
  kernel.set_cpus({{.user = 100}});
  const auto since =
      probe.sample(100 * kHundredth, {.exact = 5 * kHundredth, .sampled = 100 * kHundredth});
  EXPECT_LT(since.value_or(Disturbance{.other_cpu = kNever}).other_cpu, kHundredth);
}

TEST(Disturbance, CountersThatStandStillShowNoOthers) {
  const MadeUpKernel kernel;
  const auto totals = kernel.over_a_second({0, 1}, 20, [](auto&) {});
  EXPECT_EQ(totals.times.span, 100 * kHundredth);
  EXPECT_EQ(totals.times.other_cpu, 0);
}

TEST(Disturbance, NothingIsKnownOfCpusThatTheKernelDoesNotList) {
  const MadeUpKernel kernel;
  kernel.set_cpus({{}, {}});
  DisturbanceProbe probe({1, 7}, kernel.folder);
  EXPECT_FALSE(probe.sample(0, {}));
  EXPECT_FALSE(probe.between(0, 1));
}

TEST(Disturbance, ThrottlingOfAnEnclosingGroupCountsAndIsNoStop) {
  for (const bool version_2 : {true, false}) {
    const MadeUpKernel kernel;
    const std::string file = version_2 ? "sys/fs/cgroup/a/" : "sys/fs/cgroup/cpu,cpuacct/a/";
    const auto throttle = [&](int ms) {
      kernel.write_at(file + "cpu.stat", std::string("nr_periods 3\nthrottled_") +
                                             (version_2 ? "usec " : "time ") + std::to_string(ms) +
                                             (version_2 ? "000\n" : "000000\n"));
    };
    kernel.write_at("proc/self/cgroup",
                    version_2 ? "0::/a/b\n" : "3:cpuset:/\n2:cpu,cpuacct:/a/b\n");
    throttle(100);
    const auto totals = kernel.over_a_second({0}, 0, [&](DisturbanceProbe& probe) {
      throttle(500);
      probe.add_stop(70 * kHundredth);
    });
    EXPECT_EQ(totals.times.throttled, 40 * kHundredth);
    EXPECT_EQ(totals.times.stopped, 30 * kHundredth);
  }
}

TEST(Disturbance, WhatHappenedBeforeTheMeasuredSpanIsLeftOut) {
  const MadeUpKernel kernel;
  kernel.set_cpus({{}});
  DisturbanceProbe probe({0}, kernel.folder);
  probe.sample(0, {});
  kernel.set_cpus({{.user = 100}});
  EXPECT_EQ(probe.sample(100 * kHundredth, {}).value_or(Disturbance{}).other_cpu, 100 * kHundredth);
  kernel.set_cpus({{.user = 110, .idle = 90}});
  probe.sample(200 * kHundredth, {});
  const auto totals = probe.between(100 * kHundredth, 200 * kHundredth);
  EXPECT_EQ(totals.value_or(DisturbanceTotals{}).times.other_cpu, 10 * kHundredth);
}

TEST(Disturbance, TheRunDelayIsThatOfTheThreadThatWaitedLongestEvenIfItHasEnded) {
  const MadeUpKernel kernel;
  const std::vector<pid_t> threads{11, 12};
  const auto totals = kernel.over_a_second({0}, 0, [&](DisturbanceProbe& probe) {
    kernel.write_at("proc/11/schedstat", "5 9000 1\n");
    kernel.write_at("proc/12/schedstat", "5 100 1\n");
    probe.sample_threads(threads, true);
    kernel.write_at("proc/11/schedstat", "5 9200 1\n");
    kernel.write_at("proc/12/schedstat", "5 800 1\n");
    probe.sample_threads(threads, false);
    std::filesystem::remove_all(kernel.folder / "proc/12");
    probe.sample_threads(threads, false);
  });
  EXPECT_EQ(totals.run_delay, 700);
}

}  // namespace
}  // namespace spb::detail::testing
