#include "harness/probes/disturbance.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <fstream>
#include <limits>
#include <string>
#include <utility>

namespace spb::detail {
namespace {

struct Throttling {
  std::int64_t periods = 0;
  Nanos time = 0;
};

/// Reads a control group's cpu.stat, of version 1 or 2.
Throttling read_throttling(const std::filesystem::path& file) {
  Throttling found;
  std::ifstream in(file);
  std::string key;
  for (std::int64_t value = 0; in >> key >> value;) {
    if (key == "nr_periods") found.periods = value;
    if (key == "throttled_time") found.time = value;
    if (key == "throttled_usec") found.time = value * 1000;
  }
  return found;
}

/// A quota of any enclosing control group can pause the process.
std::vector<std::filesystem::path> find_quota_files(const std::filesystem::path& root) {
  std::vector<std::filesystem::path> files;
  std::ifstream groups(root / "proc/self/cgroup");
  for (std::string id, controllers, group; std::getline(groups, id, ':') &&
                                           std::getline(groups, controllers, ':') &&
                                           std::getline(groups, group);) {
    if (!controllers.empty() && (',' + controllers + ',').find(",cpu,") == std::string::npos)
      continue;
    for (auto folder = std::filesystem::path(group).relative_path();;
         folder = folder.parent_path()) {
      const auto file = root / "sys/fs/cgroup" / controllers / folder / "cpu.stat";
      if (read_throttling(file).periods > 0) files.push_back(file);
      if (folder.empty()) break;
    }
  }
  return files;
}

}  // namespace

Nanos run_delay_of(pid_t thread, const std::filesystem::path& root) {
  Nanos running = 0;
  Nanos waiting = 0;
  std::ifstream(root / "proc" / std::to_string(thread) / "schedstat") >> running >> waiting;
  return waiting;
}

DisturbanceProbe::DisturbanceProbe(std::vector<int> cpus, std::filesystem::path root)
    : root_(std::move(root)), cpus_(std::move(cpus)), quota_files_(find_quota_files(root_)) {}

void DisturbanceProbe::add_cpus(std::span<const int> cpus) {
  const std::scoped_lock lock(mutex_);
  cpus_.insert(cpus_.end(), cpus.begin(), cpus.end());
  std::ranges::sort(cpus_);
  cpus_.erase(std::ranges::unique(cpus_).begin(), cpus_.end());
}

void DisturbanceProbe::add_stop(Nanos length) {
  const std::scoped_lock lock(mutex_);
  unsampled_stop_ += length;
}

std::optional<DisturbanceProbe::Counters> DisturbanceProbe::read_counters(Nanos time,
                                                                          OwnCpu own_cpu) const {
  const Nanos tick = 1'000'000'000 / sysconf(_SC_CLK_TCK);
  Counters counters{.time = time, .own = own_cpu};
  std::size_t found = 0;
  std::ifstream in(root_ / "proc/stat");
  for (std::string name; in >> name && name.starts_with("cpu");
       in.ignore(std::numeric_limits<std::streamsize>::max(), '\n')) {
    if (name == "cpu" || !std::ranges::binary_search(cpus_, std::stoi(name.substr(3)))) continue;
    std::array<Nanos, 8> ticks{};
    for (Nanos& each : ticks) in >> each;
    const auto [user, nice, system, idle, iowait, irq, softirq, steal] = ticks;
    counters.working += tick * (user + nice + system);
    // Most interrupts are the run's own timers and wake-ups, so they are no disturbance.
    counters.not_working += tick * (idle + iowait + irq + softirq + steal);
    counters.steal += tick * steal;
    ++found;
  }
  // A container may show a /proc/stat whose CPUs are numbered in its own way.
  if (found != cpus_.size()) return std::nullopt;
  for (const auto& file : quota_files_) counters.throttled += read_throttling(file).time;
  return counters;
}

std::optional<Disturbance> DisturbanceProbe::sample(Nanos time, OwnCpu own_cpu) {
  const std::scoped_lock lock(mutex_);
  const std::optional<Counters> now = read_counters(time, own_cpu);
  if (!now) return std::nullopt;
  const Counters before = last_.value_or(*now);
  last_ = now;
  const Nanos span = now->time - before.time;
  std::array<Nanos, kLogs> growth{};
  growth[kNotIdle] = (span * std::ssize(cpus_)) - (now->not_working - before.not_working) -
                     (now->own.exact - before.own.exact);
  growth[kWorking] = now->working - before.working - (now->own.sampled - before.own.sampled);
  growth[kSteal] = now->steal - before.steal;
  growth[kThrottled] = now->throttled - before.throttled;
  // Steal and throttling also keep the process from running, and are counted under their own names.
  growth[kStopped] =
      std::clamp<Nanos>(std::exchange(unsampled_stop_, 0) - growth[kSteal] - growth[kThrottled], 0,
                        std::max<Nanos>(span, 0));
  for (std::size_t log = 0; log < kLogs; ++log) {
    totals_[log] += growth[log];
    if (logs_[log].wants(time)) logs_[log].add({.time = time, .cpu = totals_[log]});
  }
  return from_growth(span, growth);
}

/// Others' CPU time is counted in two ways. The time that was neither idle nor the run's is exact
/// on busy CPUs, but far too high where a mostly idle run keeps in step with the ticks. The ticks
/// that fell on other processes have no such bias, but are coarse, and so serve as a limit.
Disturbance DisturbanceProbe::from_growth(Nanos span,
                                          const std::array<Nanos, kLogs>& growth) const {
  constexpr double kRoundingNs = 5e6;
  const auto rounding = static_cast<Nanos>(kRoundingNs * std::sqrt(cpus_.size()));
  return {.span = span,
          .other_cpu = std::max<Nanos>(std::min(growth[kNotIdle], growth[kWorking] + rounding), 0),
          .steal = growth[kSteal],
          .throttled = growth[kThrottled],
          .stopped = growth[kStopped]};
}

void DisturbanceProbe::sample_threads(std::span<const pid_t> threads, bool restart) {
  const std::scoped_lock lock(mutex_);
  if (restart) run_delays_.clear();
  for (const pid_t thread : threads) {
    RunDelay& delay = run_delays_[thread];
    // A thread that has ended keeps its last reading.
    delay.last = std::max(delay.last, run_delay_of(thread, root_));
    if (restart) delay.first = delay.last;
  }
}

std::optional<DisturbanceTotals> DisturbanceProbe::between(Nanos from, Nanos to) const {
  const std::scoped_lock lock(mutex_);
  if (!last_) return std::nullopt;
  std::array<Nanos, kLogs> growth{};
  for (std::size_t log = 0; log < kLogs; ++log) {
    std::vector<CpuSample> samples(logs_[log].samples().begin(), logs_[log].samples().end());
    samples.push_back({.time = last_->time, .cpu = totals_[log]});
    growth[log] = cpu_at(samples, to) - cpu_at(samples, from);
  }
  DisturbanceTotals totals{
      .times = from_growth(to - from, growth), .threads = run_delays_.size(), .cpus = cpus_};
  for (const auto& [thread, delay] : run_delays_) {
    totals.run_delay = std::max(totals.run_delay, delay.last - delay.first);
    totals.total_run_delay += delay.last - delay.first;
  }
  return totals;
}

}  // namespace spb::detail
