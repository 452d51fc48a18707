// What SPBench's own benchmarks call, for every application. The files in runtime/ implement it on
// the harness. This header keeps to C++11, because such a benchmark may build under no later
// standard.
#pragma once
#pragma GCC system_header

// SPBench's benchmarks rely on these headers being included for them.
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cassert>
#include <chrono>
#include <cmath>
#include <condition_variable>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <fstream>
#include <functional>
#include <iomanip>
#include <iostream>
#include <list>
#include <map>
#include <memory>
#include <mutex>
#include <queue>
#include <sstream>
#include <string>
#include <thread>
#include <utility>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming, modernize-use-nodiscard)
namespace spb {

class Batch;
class Item;
namespace classic {
class Runtime;
void apply(const char* name, Item& item);
}  // namespace classic

extern int nthreads;

/// An Item refers to a batch, and so does each copy of the Item. Exactly one of them must go to the
/// sink.
class Item {
 public:
  int batch_size = 0;
  int batch_index = 0;  ///< The batch's position among those of its source, from 0.

  bool empty() const { return batch_ == nullptr; }

 private:
  friend class classic::Runtime;
  Batch* batch_ = nullptr;
  std::uint64_t sequence_ = 0;
  std::size_t source_ = 0;
};

void init_bench(int argc, char** argv);
void end_bench();

class Source {
 public:
  /// Reads a batch, for a benchmark with one source. Returns false at the end.
  static bool op(Item& item);

  /// Makes one of several sources. Once started, it reads the next `-input` on a thread of its own.
  Source();
  /// Makes a source and starts it at once. A size of 1, or an interval or a frequency of 0, leaves
  /// the matching flag of `exec` in force.
  Source(int batch_size, double batch_interval_ms, int queue_size, double frequency);
  void init();

  /// Waits for a batch. The item is empty at the end.
  Item getItem();
  bool depleted() const;
  std::string getSourceName() const;
  int getSourceId() const { return id_; }

  void setBatchSize(int items);
  void setBatchInterval(double ms);
  void setQueueMaxSize(int batches);  ///< 0 means no limit.
  void setFrequency(double items_per_s);

 private:
  int id_;
};

struct Sink {
  static void op(Item& item);
};

/// The setters apply to every source, and the getters read the first.
struct SPBench {
  static std::string getArg(int index);  ///< Returns a value of `-user-arg`, counting from 0.

  static void setBatchSize(int items);
  static int getBatchSize();
  static void setBatchInterval(double ms);
  static float getBatchInterval();
  static void setFrequency(double items_per_s);  ///< 0 means no limit.
  static float getFrequency();
  static void setFrequencyPattern(const std::string& name, double period_s, double low, double high,
                                  double spike_percent = 10);
};

inline void setFrequency(double items_per_s) { SPBench::setFrequency(items_per_s); }
inline float getFrequency() { return SPBench::getFrequency(); }

/// The readings cover all sources, and are 0 while nothing has been measured.
struct Metrics {
  // init() and stop() do nothing, because the clock always runs from the first read to the last
  // sink.
  static void init() {}
  static void stop() {}

  static float getAverageLatency();     ///< The unit is milliseconds.
  static float getAverageThroughput();  ///< The unit is items a second.
  static float getInstantLatency(double window_s);
  static float getInstantThroughput(double window_s);
  /// Returns the CPU use since the previous call, over at least 10 ms. One busy core is 100.
  static float getCPUUsage();
  static long getMemoryUsage();  ///< Returns the resident memory in KiB.
};

}  // namespace spb
// NOLINTEND(readability-identifier-naming, modernize-use-nodiscard)

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define SPB_CLASSIC_OPERATOR(Name)                              \
  struct Name {                                                 \
    static void op(Item& item) { classic::apply(#Name, item); } \
  }
