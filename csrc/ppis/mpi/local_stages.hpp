// The threads of rank 0 that never call MPI: the source, each serial operator, and the sink. A wait
// for an arrival, or a slow sink, therefore holds up no message.
#pragma once

#include <atomic>
#include <cstddef>
#include <deque>
#include <mutex>
#include <optional>
#include <span>
#include <thread>
#include <vector>

#include "engines/channels/credits.hpp"
#include "harness/core/futex.hpp"
#include "ppis/common/layout.hpp"
#include "ppis/common/reorder.hpp"
#include "spbench/stream.hpp"

namespace spb::ppis::mpi {

/// A batch, and how many operators it has been through.
struct QueuedBatch {
  BatchHandle batch;
  std::size_t done = 0;
};

/// A queue from any thread to one thread. The source's credits bound its length.
class StageQueue {
 public:
  void put(QueuedBatch queued) {
    {
      const std::scoped_lock lock(mutex_);
      batches_.push_back(queued);
    }
    changes_.increment();
  }
  void close() noexcept {
    closed_ = true;
    changes_.increment();
  }

  std::optional<QueuedBatch> try_take() {
    const std::scoped_lock lock(mutex_);
    if (batches_.empty()) return std::nullopt;
    const QueuedBatch queued = batches_.front();
    batches_.pop_front();
    return queued;
  }
  /// Waits for a batch. Returns nothing once the queue is closed and empty.
  std::optional<QueuedBatch> take() {
    for (;;) {
      const std::uint32_t seen = changes_.load();
      if (const auto queued = try_take(); queued || closed_) return queued;
      changes_.sleep_while(seen);
    }
  }
  [[nodiscard]] bool closed() const noexcept { return closed_; }
  [[nodiscard]] threading::FutexCounter& changes() noexcept { return changes_; }

 private:
  std::mutex mutex_;
  std::deque<QueuedBatch> batches_;
  std::atomic<bool> closed_{false};
  threading::FutexCounter changes_;
};

class LocalStages {
 public:
  /// Starts the threads, which starts the run. `depth` is how many batches a worker or a stage may
  /// hold.
  LocalStages(Stream& stream, std::size_t depth)
      : stream_(&stream),
        operators_(stream.operators()),
        queues_(operators_.size() + 1),
        max_in_flight_(std::min(count_processors(stream) * (depth + 32), kMaxInFlight)),
        upstream_credits_(std::min(count_processors(stream) * depth, max_in_flight_),
                          WaitPolicy::block),
        in_flight_credits_(max_in_flight_, WaitPolicy::block) {
    try {
      for (std::size_t i = 0; i < operators_.size(); ++i) {
        if (!operators_[i].replicable()) threads_.emplace_back([this, i] { apply_in_order(i); });
      }
      threads_.emplace_back([this] { sink(); });
      threads_.emplace_back([this] { source(); });
    } catch (...) {
      close();
      throw;
    }
  }

  /// Returns the queue of batches that need a worker. It is closed when the last batch has been
  /// through the sink.
  [[nodiscard]] StageQueue& outgoing() noexcept { return outgoing_; }

  /// Queues the batch for its next operator, which may be on a worker, or for the sink.
  void pass_on(QueuedBatch queued) {
    const bool leaves = queued.done < operators_.size() && operators_[queued.done].replicable();
    (leaves ? outgoing_ : queues_[queued.done]).put(queued);
  }

 private:
  static std::size_t count_processors(const Stream& stream) {
    const auto serial = std::ranges::count(stream.operators(), false, &OperatorHandle::replicable);
    return stream.settings().nthreads + static_cast<std::size_t>(serial);
  }

  void source() {
    for (;;) {
      in_flight_credits_.acquire();
      upstream_credits_.acquire();
      const BatchHandle batch = stream_->next();
      if (!batch) break;
      pass_on({.batch = batch, .done = 0});
    }
    for (std::size_t held = 1; held < max_in_flight_; ++held) in_flight_credits_.acquire();
    close();
  }

  void apply_in_order(std::size_t index) {
    Reorder reorder(true);
    while (const auto queued = queues_[index].take()) {
      reorder.push(queued->batch, [&](BatchHandle batch) {
        operators_[index](*batch);
        pass_on({.batch = batch, .done = index + 1});
      });
    }
  }

  void sink() {
    Reorder reorder(stream_->ordered());
    while (const auto queued = queues_.back().take()) {
      upstream_credits_.release();
      reorder.push(queued->batch, [this](BatchHandle batch) {
        stream_->finish(batch);
        in_flight_credits_.release();
      });
    }
  }

  void close() noexcept {
    for (StageQueue& queue : queues_) queue.close();
    outgoing_.close();
  }

  Stream* stream_;
  std::span<const OperatorHandle> operators_;
  // There is a queue before each operator, and one before the sink.
  std::vector<StageQueue> queues_;
  StageQueue outgoing_;
  std::size_t max_in_flight_;
  Credits upstream_credits_;  // This bounds the batches that have not reached the sink's thread.
  // This also counts the batches that wait in the sink's thread behind a slow one.
  Credits in_flight_credits_;
  std::vector<std::jthread> threads_;
};

}  // namespace spb::ppis::mpi
