// The kernel's counts of context switches, migrations, page faults and hardware events.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>

namespace spb::detail {

enum Event : std::uint8_t {
  kContextSwitches,
  kMigrations,
  kPageFaults,
  kCycles,
  kInstructions,
  kCacheMisses,
  kEvents
};
inline constexpr std::array<const char*, kEvents> kEventNames{
    "context_switches", "migrations", "page_faults", "cycles", "instructions", "cache_misses"};

/// A hardware counter takes turns with others if there are too few, and so runs for only a part of
/// the time for which it is enabled. The members are in the order in which the kernel writes them.
struct EventReading {
  std::uint64_t count = 0;
  std::uint64_t enabled_ns = 0;
  std::uint64_t running_ns = 0;
};
/// An event that cannot be counted has no reading.
using EventReadings = std::array<std::optional<EventReading>, kEvents>;

/// Returns how often the event happened between two readings, scaled up for the time in which its
/// counter waited for a turn. Returns nothing if the counter never ran between them.
[[nodiscard]] std::optional<double> count_between(const std::optional<EventReading>& from,
                                                  const std::optional<EventReading>& to);

/// Counts the events of the thread that makes this, and of all threads and processes that this
/// thread starts later. Only one thread at a time may use the counters.
class EventCounters {
 public:
  EventCounters();
  EventCounters(const EventCounters&) = delete;
  EventCounters& operator=(const EventCounters&) = delete;
  ~EventCounters();

  /// Returns the errno with which perf_event_open refused to count inside the kernel, or 0. After a
  /// refusal, migrations are not counted, hardware events are counted only outside the kernel, and
  /// context switches and page faults are those of this process without its children.
  [[nodiscard]] int refusal() const noexcept { return refusal_; }
  /// `helpers` are the process's threads that are not to be counted.
  [[nodiscard]] EventReadings read(std::span<const pid_t> helpers);

 private:
  struct ThreadCounts {
    std::uint64_t context_switches = 0;
    std::uint64_t page_faults = 0;
  };

  static std::optional<ThreadCounts> read_thread(pid_t thread);
  void read_resource_usage(std::span<const pid_t> helpers, EventReadings& readings);

  std::array<int, kEvents> descriptors_{};  // An event that is not open has -1.
  int refusal_ = 0;
  std::map<pid_t, ThreadCounts> helpers_;  // Each helper has its counts from when it was last seen.
};

}  // namespace spb::detail
