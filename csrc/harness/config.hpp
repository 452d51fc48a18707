// Everything that the harness is told about a run.
#pragma once

#include <cstdint>
#include <optional>

#include "harness/batch_rule.hpp"
#include "harness/batcher.hpp"
#include "harness/curve.hpp"
#include "harness/schedule.hpp"
#include "spbench/stream.hpp"

namespace spb::detail {

struct StreamConfig {
  Arrival arrival = Arrival::fixed;
  std::uint64_t seed = 0;
  std::optional<Curve> rate;
  BatchRule batches;
  Limits limits;  // with neither items nor a duration, one pass over the input
  Settings settings;
  bool pin = false;
  bool time_operators = false;
};

}  // namespace spb::detail
