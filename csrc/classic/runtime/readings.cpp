// What a classic benchmark can read about itself while it runs.
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <fstream>
#include <mutex>

#include "classic/runtime/runtime.hpp"

namespace spb {
namespace {

struct Figures {
  float latency_ms;
  float throughput;
};

template <class Read>
Figures of_all_sources(Read read) {
  double items = 0;
  double total_ms = 0;
  double throughput = 0;
  for (const classic::ClassicStream& classic_stream : classic::Runtime::get().classic_streams()) {
    const Reading reading = read(*classic_stream.stream);
    items += static_cast<double>(reading.items);
    total_ms += static_cast<double>(reading.items) * reading.latency_ms.value_or(0);
    throughput += reading.throughput;
  }
  return {.latency_ms = static_cast<float>(total_ms / std::max(items, 1.0)),
          .throughput = static_cast<float>(throughput)};
}

Figures average() {
  return of_all_sources([](Stream& stream) { return stream.average(); });
}

Figures instant(double window_s) {
  window_s = window_s > 0 ? std::min(window_s, 3600.0) : 1e-3;
  return of_all_sources([window_s](Stream& stream) { return stream.instant(window_s); });
}

struct CpuMark {
  std::chrono::steady_clock::time_point time = std::chrono::steady_clock::now();
  std::clock_t cpu = std::clock();
};

std::mutex cpu_mutex;
CpuMark last_mark;  // The first mark is taken when the benchmark is loaded.
float last_percent = 0;

}  // namespace

float Metrics::getAverageLatency() { return average().latency_ms; }
float Metrics::getAverageThroughput() { return average().throughput; }
float Metrics::getInstantLatency(double window_s) { return instant(window_s).latency_ms; }
float Metrics::getInstantThroughput(double window_s) { return instant(window_s).throughput; }

float Metrics::getCPUUsage() {
  const std::scoped_lock lock(cpu_mutex);
  const CpuMark mark;
  const double wall_s = std::chrono::duration<double>(mark.time - last_mark.time).count();
  if (wall_s >= 0.01) {
    const double cpu_s = static_cast<double>(mark.cpu - last_mark.cpu) / CLOCKS_PER_SEC;
    last_percent = static_cast<float>(100 * cpu_s / wall_s);
    last_mark = mark;
  }
  return last_percent;
}

long Metrics::getMemoryUsage() {
  long size = 0;
  long resident = 0;
  std::ifstream("/proc/self/statm") >> size >> resident;
  return resident * (sysconf(_SC_PAGESIZE) / 1024);
}

}  // namespace spb
