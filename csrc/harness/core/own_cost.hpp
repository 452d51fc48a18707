// Measures what the harness itself spends on a batch.
#pragma once

#include <cstddef>

#include "harness/core/clock.hpp"
#include "harness/core/config.hpp"

namespace spb::detail {

/// The kind of run whose cost is wanted.
struct CostModel {
  std::size_t operators = 0;
  bool paced = false;
  bool crosses_threads = false;  // The sink runs on another thread than the source.
};

/// Passes empty batches through a stream with the sampling and the timing of `config`, which takes
/// a few milliseconds. Returns the nanoseconds for each batch. Across threads, that is the time of
/// the slower of the two sides, without any queue between them.
[[nodiscard]] double measure_own_cost_ns(const StreamConfig& config, const CostModel& model,
                                         Clock& clock);

}  // namespace spb::detail
