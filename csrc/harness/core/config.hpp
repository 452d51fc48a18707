// Everything that the harness is told about a stream. Every part of the stream can read this, so a
// new setting needs only a member here, a line in bindings/from_python.cpp, and its use.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "harness/core/batch_rule.hpp"
#include "harness/core/batcher.hpp"
#include "spbench/application.hpp"
#include "spbench/detail/curve.hpp"
#include "spbench/detail/schedule.hpp"
#include "spbench/stream.hpp"

namespace spb::detail {

struct StreamConfig {
  Arrival arrival = Arrival::fixed;
  std::uint64_t seed = 0;
  std::optional<Curve> rate;
  BatchRule batches{kMaxBatchSize};
  Limits limits;  // With neither items nor a duration, the run is one pass over the input.
  Settings settings;
  std::uint32_t sample = 1;  // One batch in this many is timed.
  // Thread i is pinned to the CPU at i, modulo the length. The list is empty without -pin.
  std::vector<int> pin_order;
  bool routes_keys = false;  // The PPI can route a keyed operator's items by key.
  // The stream is the input of a StreamAdapter, which records results of its own.
  bool is_adapter_input = false;
  bool in_memory = false;  // Batches may then point into the input, and hold none of it.
  bool time_operators = false;
  bool counts_events = false;  // The run reads the kernel's event counters.
  bool profiled = false;       // A profiler samples the run.
  // A query that is served reads this source in place of its own. A read that gives fewer items
  // than were asked for then closes the batch.
  std::function<std::unique_ptr<BatchSource>()> make_live_source = nullptr;
  std::string name;  // The source's name, in a run with several sources.
};

}  // namespace spb::detail
