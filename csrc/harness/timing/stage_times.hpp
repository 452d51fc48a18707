// What is known about the calls of one stage, for `-latency-monitor` and `explain`.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "harness/core/futex.hpp"
#include "harness/core/histogram.hpp"
#include "harness/timing/core_sampler.hpp"
#include "spbench/detail/call_stamp.hpp"

namespace spb::detail {

/// A worker rank counts as the thread with this number plus its rank.
inline constexpr std::uint32_t kRankThreads = 1U << 30U;

/// Returns a number that no other thread of the process has, from 1 on.
inline std::uint32_t thread_number() noexcept {
  static std::atomic<std::uint32_t> last{0};
  thread_local std::uint32_t own = 0;
  if (own == 0) [[unlikely]] {
    own = ++last;
  }
  return own;
}

enum class StageKind : std::uint8_t {
  source,
  ingress,  // A query's scan of event times, which takes turns with the source.
  step,     // An operator of the application.
  engine,   // A part of a window engine, such as its emitter or its lock.
  sink,
};

/// The calls of the source, of one operator or of the sink, past the warm-up. Each replica keeps
/// its own, and they are merged after the run.
struct alignas(threading::kCacheLine) StageTimes {
  std::string name;
  StageKind kind = StageKind::step;
  std::size_t replicas = 1;
  bool partitioned = false;  // Each replica has its own share of the keys or of the windows.
  Nanos serial = 0;          // The time that further replicas could not share.
  CoreTimes core;            // These times were merged in from other replicas, or from a rank.
  std::vector<std::uint32_t> threads;  // The threads that made calls, in rising order.
  std::uint32_t last_thread = 0;
  std::uint64_t items = 0;
  Nanos busiest = 0;  // The time of the replica that has most.
  Nanos wait = 0;     // The sum of the waits before the calls, of which there were `waits`.
  std::uint64_t waits = 0;
  std::uint64_t same_thread = 0;  // After this many of the waits, the batch was on the same thread.
  CoreSampler sampler;
  Histogram per_batch;

  /// `time` is less than the call's length if the call also waited for arrivals.
  [[gnu::always_inline]] void add(const CallStamp& call, Nanos time, std::size_t batch_size) {
    per_batch.add(time);
    busiest += time;
    items += batch_size;
    if (call.thread != last_thread) [[unlikely]] {
      add_thread(call.thread);
    }
  }
  /// Ends a call that began with `sampler.begin()`.
  [[gnu::always_inline]] void end_call(const CallStamp& call, std::size_t batch_size) {
    sampler.end(call.end - call.start, batch_size);
    add(call, call.end - call.start, batch_size);
  }
  [[gnu::always_inline]] void add_wait(const CallStamp& before, const CallStamp& call) noexcept {
    wait += std::max<Nanos>(call.start - before.end, 0);
    ++waits;
    same_thread += before.thread == call.thread ? 1 : 0;
  }

  [[nodiscard]] CoreTimes whole_core() const noexcept {
    CoreTimes whole = core;
    whole.add(sampler.estimate());
    return whole;
  }

  void merge(const StageTimes& other) {
    replicas += other.replicas;
    items += other.items;
    busiest = std::max(busiest, other.busiest);
    serial = std::max(serial, other.serial);
    core.add(other.whole_core());
    wait += other.wait;
    waits += other.waits;
    same_thread += other.same_thread;
    for (const std::uint32_t thread : other.threads) add_thread(thread);
    per_batch.merge(other.per_batch);
  }

 private:
  [[gnu::noinline]] void add_thread(std::uint32_t thread) {
    last_thread = thread;
    // A PPI may start a thread for each batch, and the list must not grow with the stream.
    constexpr std::size_t kMostThreads = 8192;
    if (threads.size() == kMostThreads) return;
    const auto place = std::ranges::lower_bound(threads, thread);
    if (place == threads.end() || *place != thread) threads.insert(place, thread);
  }
};

}  // namespace spb::detail
