// Adds up where the time of items goes, from their arrival to the end of the sink's call.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "harness/core/futex.hpp"
#include "spbench/detail/call_stamp.hpp"

namespace spb::detail {

/// Each figure is a sum over items, in nanoseconds. Together they equal the sum of the items'
/// response times, or of their latencies if they had no due times.
struct ResponseSplit {
  struct Stage {
    double wait = 0;  // This leaves out `reorder`.
    double reorder = 0;
    double service = 0;
  };

  std::uint64_t items = 0;
  double backlog = 0;  // An item was due, and not yet read.
  double fill = 0;     // An item was read, and its batch or its epoch was not yet complete.
  std::vector<Stage> stages;

  /// Adds items that were read at `read`, and that were `lag` late on average. They then took the
  /// calls of `path`, whose first may be the source's. Where calls overlap, or began before the
  /// read, each moment counts once, for the earliest call that was then under way.
  void add(std::uint64_t count, double lag, Nanos read, std::span<const CallStamp> path) {
    const auto weight = static_cast<double>(count);
    items += count;
    backlog += weight * lag;
    Nanos time = read;
    for (const CallStamp& call : path) {
      if (call.stage >= stages.size()) [[unlikely]] {
        stages.resize(call.stage + 1);
      }
      Stage& stage = stages[call.stage];
      const Nanos wait = std::max<Nanos>(call.start - time, 0);
      (call.stage == 0 ? fill : stage.wait) += weight * static_cast<double>(wait - call.reorder);
      stage.reorder += weight * static_cast<double>(call.reorder);
      time += wait;
      stage.service += weight * static_cast<double>(std::max<Nanos>(call.end - time, 0));
      time = std::max(time, call.end);
    }
  }

  void merge(const ResponseSplit& other) {
    items += other.items;
    backlog += other.backlog;
    fill += other.fill;
    stages.resize(std::max(stages.size(), other.stages.size()));
    for (std::size_t i = 0; i < other.stages.size(); ++i) {
      stages[i].wait += other.stages[i].wait;
      stages[i].reorder += other.stages[i].reorder;
      stages[i].service += other.stages[i].service;
    }
  }
};

/// Only items with a due time have a response time, so the two kinds of item are kept apart.
struct alignas(threading::kCacheLine) ResponseSplits {
  ResponseSplit paced;
  ResponseSplit unpaced;

  /// `count` items were read at `read`, and were due at even steps from `first_due` to `last_due`.
  void add(std::uint64_t count, Nanos first_due, Nanos last_due, Nanos read,
           std::span<const CallStamp> path) {
    if (first_due == kUnpaced) {
      unpaced.add(count, 0, read, path);
    } else {
      paced.add(count, static_cast<double>((read - first_due) + (read - last_due)) / 2, read, path);
    }
  }
  void merge(const ResponseSplits& other) {
    paced.merge(other.paced);
    unpaced.merge(other.unpaced);
  }
};

}  // namespace spb::detail
