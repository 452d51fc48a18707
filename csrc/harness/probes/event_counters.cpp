#include "harness/probes/event_counters.hpp"

#include <linux/perf_event.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <sstream>
#include <string>

namespace spb::detail {
namespace {

struct EventCode {
  std::uint32_t type;
  std::uint64_t config;
};
constexpr std::array<EventCode, kEvents> kEventCodes{{
    {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CONTEXT_SWITCHES},
    {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_MIGRATIONS},
    {.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_PAGE_FAULTS},
    {.type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CPU_CYCLES},
    {.type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_INSTRUCTIONS},
    {.type = PERF_TYPE_HARDWARE, .config = PERF_COUNT_HW_CACHE_MISSES},
}};

/// Returns a descriptor, or -1 with errno set.
int open_event(const EventCode& code, bool in_kernel_too) {
  perf_event_attr attributes{};
  attributes.size = sizeof attributes;
  attributes.type = code.type;
  attributes.config = code.config;
  attributes.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
  attributes.inherit = 1;
  if (!in_kernel_too) {
    attributes.exclude_kernel = 1;
    attributes.exclude_hv = 1;
  }
  constexpr pid_t kThisThread = 0;
  constexpr int kAnyCpu = -1;
  constexpr int kNoGroup = -1;
  return static_cast<int>(syscall(SYS_perf_event_open, &attributes, kThisThread, kAnyCpu, kNoGroup,
                                  PERF_FLAG_FD_CLOEXEC));
}

}  // namespace

std::optional<double> count_between(const std::optional<EventReading>& from,
                                    const std::optional<EventReading>& to) {
  if (!from || !to) return std::nullopt;
  const auto count = static_cast<double>(to->count - std::min(from->count, to->count));
  const std::uint64_t enabled = to->enabled_ns - from->enabled_ns;
  const std::uint64_t running = to->running_ns - from->running_ns;
  if (running == enabled) return count;
  if (running == 0) return std::nullopt;
  return count * static_cast<double>(enabled) / static_cast<double>(running);
}

EventCounters::EventCounters() {
  descriptors_.fill(-1);
  descriptors_[kContextSwitches] = open_event(kEventCodes[kContextSwitches], true);
  if (descriptors_[kContextSwitches] < 0) refusal_ = errno;
  // Switches and migrations happen inside the kernel, so a counter that leaves the kernel out would
  // open and always read 0. It would also miss the page faults of system calls.
  for (std::size_t event = refusal_ == 0 ? kMigrations : kCycles; event < kEvents; ++event)
    descriptors_[event] = open_event(kEventCodes[event], refusal_ == 0);
}

EventCounters::~EventCounters() {
  for (const int descriptor : descriptors_) {
    if (descriptor >= 0) close(descriptor);
  }
}

EventReadings EventCounters::read(std::span<const pid_t> helpers) {
  EventReadings readings;
  for (std::size_t event = 0; event < kEvents; ++event) {
    EventReading reading;
    if (descriptors_[event] >= 0 &&
        ::read(descriptors_[event], &reading, sizeof reading) == sizeof reading)
      readings[event] = reading;
  }
  if (refusal_ != 0) read_resource_usage(helpers, readings);
  return readings;
}

std::optional<EventCounters::ThreadCounts> EventCounters::read_thread(pid_t thread) {
  const std::string folder = "/proc/self/task/" + std::to_string(thread);
  ThreadCounts counts;
  int found = 0;
  std::ifstream status(folder + "/status");
  for (std::string line; std::getline(status, line);) {
    if (!line.starts_with("voluntary_ctxt") && !line.starts_with("nonvoluntary_ctxt")) continue;
    counts.context_switches += std::stoull(line.substr(line.find(':') + 1));
    ++found;
  }
  std::string stat;
  std::getline(std::ifstream(folder + "/stat"), stat, '\0');
  // The thread's name ends at the last parenthesis. The 8th and 10th fields after it are the minor
  // and the major faults.
  std::istringstream fields(stat.substr(stat.rfind(')') + 1));
  std::string field;
  for (int place = 1; place <= 10 && fields >> field; ++place) {
    if (place != 8 && place != 10) continue;
    counts.page_faults += std::stoull(field);
    ++found;
  }
  return found == 4 ? std::optional(counts) : std::nullopt;
}

/// The process's totals include its threads that have ended, so they are as exact as a counter.
void EventCounters::read_resource_usage(std::span<const pid_t> helpers, EventReadings& readings) {
  ThreadCounts of_helpers;
  for (const pid_t thread : helpers) {
    if (const auto counts = read_thread(thread)) helpers_[thread] = *counts;
    const auto seen = helpers_.find(thread);
    if (seen == helpers_.end()) return;
    of_helpers.context_switches += seen->second.context_switches;
    of_helpers.page_faults += seen->second.page_faults;
  }
  rusage process{};
  if (getrusage(RUSAGE_SELF, &process) != 0) return;
  const auto switches = static_cast<std::uint64_t>(process.ru_nvcsw + process.ru_nivcsw);
  const auto faults = static_cast<std::uint64_t>(process.ru_minflt + process.ru_majflt);
  // A process that has started has had faults. A sandbox's kernel that reports none counts nothing.
  if (faults == 0) return;
  readings[kContextSwitches] = EventReading{.count = switches - of_helpers.context_switches};
  readings[kPageFaults] = EventReading{.count = faults - of_helpers.page_faults};
}

}  // namespace spb::detail
