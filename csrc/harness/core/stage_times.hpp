// Time per operator, for `-latency-monitor`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "harness/core/histogram.hpp"

namespace spb::detail {

/// The times of the calls of the source, of one operator or of the sink, past the warm-up.
struct StageTimes {
  std::string name;
  std::size_t replicas = 1;
  std::uint64_t items = 0;
  Histogram per_batch;

  void add(Nanos time, std::size_t batch_size) noexcept {
    per_batch.add(time);
    items += batch_size;
  }
  void merge(const StageTimes& other) noexcept {
    replicas += other.replicas;
    items += other.items;
    per_batch.merge(other.per_batch);
  }
};

}  // namespace spb::detail
