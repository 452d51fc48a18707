// Everything that the harness is told about a stream.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "harness/core/batch_rule.hpp"
#include "harness/core/batcher.hpp"
#include "spbench/detail/curve.hpp"
#include "spbench/detail/schedule.hpp"
#include "spbench/stream.hpp"

namespace spb::detail {

struct StreamConfig {
  Arrival arrival = Arrival::fixed;
  std::uint64_t seed = 0;
  std::optional<Curve> rate;
  BatchRule batches{kMaxBatchSize};
  Limits limits;  // with neither items nor a duration, one pass over the input
  Settings settings;
  bool pin = false;
  bool routes_keys = false;       // the PPI does
  bool is_adapter_input = false;  // its batches are a query's input
  bool time_operators = false;
  std::string name;  // of one source among several
};

}  // namespace spb::detail
