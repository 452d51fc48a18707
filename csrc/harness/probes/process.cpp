#include "harness/probes/process.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <chrono>
#include <ctime>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

#include "harness/probes/descendants.hpp"
#include "harness/probes/thread_id.hpp"

namespace spb::detail {
namespace {

using CpuMask = std::array<cpu_set_t, 8>;  // This holds 8,192 CPUs, the kernel's own limit.

std::optional<Nanos> read_cpu_clock(clockid_t clock) noexcept {
  timespec time{};
  if (clock_gettime(clock, &time) != 0) return std::nullopt;
  return (time.tv_sec * 1'000'000'000) + time.tv_nsec;
}

constexpr unsigned kSampledOfProcess = 0;
constexpr unsigned kExactOfProcess = 2;
constexpr unsigned kExactOfThread = 6;

/// Builds the id of a CPU clock in the kernel's encoding, in which the task 0 is the caller. The C
/// library has no call for a sampled clock, and would need a pthread_t for a thread's.
clockid_t cpu_clock(pid_t task, unsigned kind) noexcept {
  return static_cast<clockid_t>((~static_cast<unsigned>(task) << 3U) | kind);
}

/// Returns the CPU time of the descendants that have not been waited for, with that of the
/// descendants that they have waited for.
Nanos cpu_of_live_descendants() {
  const Nanos tick = 1'000'000'000 / sysconf(_SC_CLK_TCK);
  Nanos total = 0;
  for (const pid_t process : list_descendants()) {
    // The 12th to 15th fields are its own user and system time, and those of its children.
    const std::vector<std::string> fields = stat_fields(process);
    if (fields.size() < 15) continue;
    const auto time_at = [&](std::size_t user) {
      return tick * (std::stoll(fields[user]) + std::stoll(fields[user + 1]));
    };
    total +=
        read_cpu_clock(cpu_clock(process, kExactOfProcess)).value_or(time_at(11)) + time_at(13);
  }
  return total;
}

Nanos cpu_of_children() {
  rusage ended{};
  getrusage(RUSAGE_CHILDREN, &ended);
  const Nanos microseconds = ((ended.ru_utime.tv_sec + ended.ru_stime.tv_sec) * 1'000'000) +
                             ended.ru_utime.tv_usec + ended.ru_stime.tv_usec;
  siginfo_t unused{};
  const bool has_children = waitid(P_ALL, 0, &unused, WEXITED | WNOHANG | WNOWAIT) == 0;
  return (1000 * microseconds) + (has_children ? cpu_of_live_descendants() : 0);
}

}  // namespace

void ProcessProbe::mark_launcher() {
  const std::scoped_lock lock(mutex_);
  launcher_ = __builtin_thread_pointer();
  launcher_id_ = thread_id();
  for (const pid_t thread : list_threads()) {
    if (thread != thread_id()) helpers_[thread] = 0;
  }
}

int ProcessProbe::count_events() {
  const std::scoped_lock lock(mutex_);
  counters_ = std::make_unique<EventCounters>();
  (void)counters_->read(list_helpers());  // The first reading causes page faults of its own.
  return counters_->refusal();
}

std::vector<pid_t> ProcessProbe::list_helpers() const {
  std::vector<pid_t> threads;
  threads.reserve(helpers_.size());
  for (const auto& [thread, time] : helpers_) threads.push_back(thread);
  return threads;
}

std::vector<pid_t> ProcessProbe::helper_threads() const {
  const std::scoped_lock lock(mutex_);
  return list_helpers();
}

void ProcessProbe::replace_launcher() {
  const std::scoped_lock lock(mutex_);
  if (launcher_id_ != thread_id()) helpers_[std::exchange(launcher_id_, thread_id())] = 0;
  launcher_ = __builtin_thread_pointer();
}

void ProcessProbe::find_threads() {
  std::vector<pid_t> threads = list_threads();
  const std::scoped_lock lock(mutex_);
  std::erase_if(threads, [&](pid_t thread) { return helpers_.contains(thread); });
  most_workers_ = std::max(most_workers_, threads.size());
  workers_ = std::move(threads);
}

std::size_t ProcessProbe::threads_seen() const {
  const std::scoped_lock lock(mutex_);
  return most_workers_ - std::min(most_workers_, monitor_threads_ + (launcher_worked_ ? 0 : 1));
}

void ProcessProbe::poll_energy() {
  const std::scoped_lock lock(mutex_);
  (void)meter_.microjoules();
}

Nanos ProcessProbe::process_cpu() const noexcept {
  // The process's clock lags by up to a scheduler tick for each thread that is running on another
  // core. Reading a thread's own clock brings its share up to date.
  for (const pid_t thread : workers_) read_cpu_clock(cpu_clock(thread, kExactOfThread));
  return read_cpu_clock(CLOCK_PROCESS_CPUTIME_ID).value_or(0);
}

ResourceUsage ProcessProbe::usage() {
  const std::scoped_lock lock(mutex_);
  std::shared_ptr<const EventReadings> events;
  if (counters_) events = std::make_shared<EventReadings>(counters_->read(list_helpers()));
  const Nanos children_cpu = cpu_of_children();
  Nanos helpers_cpu = 0;
  for (auto& [thread, time] : helpers_) {
    time = read_cpu_clock(cpu_clock(thread, kExactOfThread)).value_or(time);
    helpers_cpu += time;
  }
  return {.cpu = (only_children_ ? 0 : process_cpu() - helpers_cpu) + children_cpu,
          .children_cpu = children_cpu,
          .energy_uj = reads_energy_ ? meter_.microjoules() : std::nullopt,
          .read_at =
              std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count(),
          .events = std::move(events)};
}

void ProcessProbe::add_profiler(pid_t process) {
  const std::scoped_lock lock(mutex_);
  peers_.try_emplace(process);
  profiler_ = process;
}

void ProcessProbe::add_peer(pid_t process) {
  const std::scoped_lock lock(mutex_);
  peers_.try_emplace(process);
}

OwnCpu ProcessProbe::own_cpu() {
  const std::scoped_lock lock(mutex_);
  const Nanos children = cpu_of_children();
  OwnCpu total{.exact = process_cpu() + children,
               .sampled = read_cpu_clock(cpu_clock(0, kSampledOfProcess)).value_or(0) + children};
  for (auto& [process, time] : peers_) {
    time.exact = read_cpu_clock(cpu_clock(process, kExactOfProcess)).value_or(time.exact);
    time.sampled = read_cpu_clock(cpu_clock(process, kSampledOfProcess)).value_or(time.sampled);
    total.exact += time.exact;
    total.sampled += time.sampled;
  }
  return total;
}

std::vector<pid_t> ProcessProbe::own_threads() const {
  const std::scoped_lock lock(mutex_);
  std::vector<pid_t> threads = workers_;
  for (const auto& [process, time] : peers_) {
    if (process != profiler_) threads.push_back(process);
  }
  return threads;
}

std::optional<std::uint64_t> resident_bytes() { return status_bytes("self", "VmRSS:"); }
std::optional<std::uint64_t> peak_resident_bytes() { return status_bytes("self", "VmHWM:"); }

std::string host_name() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

std::vector<int> allowed_cpus() {
  CpuMask mask{};
  if (sched_getaffinity(0, sizeof mask, mask.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot read the allowed CPUs");
  }
  std::vector<int> cpus;
  for (std::size_t cpu = 0; cpu < sizeof mask * 8; ++cpu) {
    if (CPU_ISSET_S(cpu, sizeof mask, mask.data())) cpus.push_back(static_cast<int>(cpu));
  }
  return cpus;
}

void bind_this_thread(const std::vector<int>& cpus) {
  CpuMask mask{};
  for (const int cpu : cpus) CPU_SET_S(static_cast<std::size_t>(cpu), sizeof mask, mask.data());
  if (sched_setaffinity(0, sizeof mask, mask.data()) != 0) {
    throw std::system_error(errno, std::generic_category(), "cannot pin a thread");
  }
}

}  // namespace spb::detail
