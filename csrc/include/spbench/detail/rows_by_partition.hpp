// The rows that a transform holds until a watermark, divided by key so that tasks can share them.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <vector>

namespace spb::detail {

/// Each evaluator has a `Lists` of its own for each partition.
template <class Lists>
class RowsByPartition {
 public:
  void start(std::size_t evaluators, std::size_t partitions) {
    for (std::size_t i = 0; i < evaluators; ++i) {
      Own& own = by_evaluator_.emplace_back();
      own.open.resize(partitions);
      own.closing.resize(partitions);
    }
  }

  /// Appends each row to the list that `list_in` chooses from its partition's `Lists`.
  void add(std::size_t evaluator, const auto& rows, auto list_in) {
    Own& own = by_evaluator_[evaluator];
    const std::scoped_lock lock(own.mutex);
    for (const auto& row : rows)
      std::invoke(list_in, own.open[((row.hash >> 48U) * own.open.size()) >> 16U]).push_back(row);
  }

  /// Sets the rows so far aside for for_each_closing(), whose callers must leave the lists empty.
  void begin_closing() {
    for (Own& own : by_evaluator_) {
      const std::scoped_lock lock(own.mutex);
      own.closing.swap(own.open);
    }
  }
  void for_each_closing(std::size_t partition, auto use) {
    for (Own& own : by_evaluator_) use(own.closing[partition]);
  }

 private:
  struct alignas(128) Own {
    std::mutex mutex;
    std::vector<Lists> open;
    std::vector<Lists> closing;
  };
  std::deque<Own> by_evaluator_;
};

}  // namespace spb::detail
