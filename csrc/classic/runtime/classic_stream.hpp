// A stream, as the classic interface sees it.
#pragma once

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <mutex>
#include <string_view>
#include <vector>

#include "spbench/stream.hpp"

namespace spb::classic {

/// A classic operator is a static function that any thread may call, so each call borrows a
/// replica.
class ReplicaPool {
 public:
  ReplicaPool(const OperatorHandle& op, std::size_t ready)
      : op_(op), made_(op.replicable() ? ready : 1) {
    for (std::size_t i = 0; i < made_; ++i) idle_.push_back(&op.replica(i));
  }

  [[nodiscard]] std::string_view name() const { return op_.name(); }

  void operator()(Batch& batch) {
    std::unique_lock lock(mutex_);
    if (!op_.replicable()) {
      op_(batch);
      return;
    }
    if (idle_.empty()) idle_.push_back(&op_.replica(made_++));
    // The last replica is most likely the one this thread used before, and so is still in its
    // cache.
    Replica* replica = idle_.back();
    idle_.pop_back();
    lock.unlock();
    (*replica)(batch);
    lock.lock();
    idle_.push_back(replica);
  }

 private:
  OperatorHandle op_;
  std::mutex mutex_;
  std::size_t made_;
  std::vector<Replica*> idle_;
};

/// The batches that a Source object has read ahead. Any thread may take them.
class ReadAhead {
 public:
  /// Sets how many batches may be read ahead. 0 means no limit.
  void limit(std::size_t batches) {
    const std::scoped_lock lock(mutex_);
    limit_ = batches;
    not_full_.notify_one();
  }

  /// The body of the source's thread. The thread waits for space before it reads, because a read
  /// starts the batch's latency.
  void fill_from(Stream& stream) {
    for (;;) {
      const BatchHandle batch = stream.next();
      std::unique_lock lock(mutex_);
      ended_ = !batch;
      if (ended_) break;
      batches_.push_back(batch);
      not_empty_.notify_all();
      not_full_.wait(lock, [&] { return limit_ == 0 || batches_.size() < limit_; });
    }
    not_empty_.notify_all();
  }

  /// Waits for a batch. Returns the empty handle at the end of the stream.
  BatchHandle take() {
    std::unique_lock lock(mutex_);
    not_empty_.wait(lock, [&] { return ended_ || !batches_.empty(); });
    if (batches_.empty()) return {};
    const BatchHandle batch = batches_.front();
    batches_.pop_front();
    not_full_.notify_one();
    return batch;
  }

  [[nodiscard]] bool depleted() {
    const std::scoped_lock lock(mutex_);
    return ended_ && batches_.empty();
  }

 private:
  std::mutex mutex_;
  std::condition_variable not_empty_;
  std::condition_variable not_full_;
  std::deque<BatchHandle> batches_;
  std::size_t limit_ = 0;
  bool ended_ = false;
};

class ClassicStream {
 public:
  explicit ClassicStream(Stream& given) : stream(&given) {
    for (const OperatorHandle& op : given.operators()) {
      operators.emplace_back(op, given.settings().nthreads);
    }
  }

  // In SPBench, a size of 1 means that only the interval closes batches, if there is an interval.
  void set_batch_size(int items) {
    by_interval_ = items <= 1 && stream->batch_interval_s() > 0;
    if (by_interval_) {
      stream->unset_batch_size();
    } else {
      stream->set_batch_size(static_cast<std::size_t>(std::max(items, 1)));
    }
  }
  void set_batch_interval(double ms) {
    const int items = batch_size();
    stream->set_batch_interval(ms > 0 ? ms / 1000 : 0);
    if (items == 1) set_batch_size(1);
  }
  [[nodiscard]] int batch_size() const {
    return by_interval_ ? 1 : static_cast<int>(stream->batch_size());
  }
  void set_frequency(double items_per_s) const {
    items_per_s > 0 ? stream->set_frequency(items_per_s) : stream->set_unpaced();
  }

  Stream* stream;
  std::deque<ReplicaPool> operators;
  ReadAhead ahead;
  std::atomic<bool> started{false};  // A Source object has started reading this stream.

 private:
  std::atomic<bool> by_interval_{false};
};

}  // namespace spb::classic
