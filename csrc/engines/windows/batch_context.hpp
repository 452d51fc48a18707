// One batch's way through a network, and the bound on how many are under way.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "spbench/query_stream.hpp"

namespace spb::ppis::windows {

class Node;
struct BatchContext;

/// What one node sends another. It is all that a runtime carries.
struct NodeMessage {
  BatchContext* context = nullptr;
  Node* to = nullptr;
  std::uint64_t sequence = 0;  // its place among all that go to that node, by whichever way
  RowBuffer* buffer = nullptr;
  const RowIndices* indices = nullptr;
  bool completes = false;  // for the sink: nothing more of this round follows
};

/// A node's memory for one round.
struct NodeState {
  NodeMessage message;
  RowIndices indices;
  std::unique_ptr<RowBuffer> results;
  NodeState* next_used = nullptr;
  std::size_t awaited = 0;  // a collector's workers
};

struct BatchContext {
  /// Only one thread at a time has any one node's.
  NodeState& node_state(std::size_t node) {
    if (!node_states[node]) node_states[node] = std::make_unique<NodeState>();
    return *node_states[node];
  }
  /// For any thread: the cell has results, to be cleared at the round's end.
  void keep(NodeState& state) noexcept {
    state.next_used = used.exchange(&state, std::memory_order_relaxed);
  }
  /// Any round may close many windows once, so they do not all keep that much memory.
  void clear_results() noexcept {
    for (NodeState* state = used.exchange(nullptr, std::memory_order_relaxed); state != nullptr;
         state = state->next_used) {
      state->results->clear(batch ? 2 * batch->size() : 0);
    }
  }

  BatchHandle batch;  // empty in the last, which flushes
  std::unique_ptr<RowBuffer> records;
  Time watermark = kStartOfTime;
  /// It may close a window, and so goes on to the sink. Any other ends at the first workers.
  bool closes = false;
  Time slides = 0;  // by which it moves the watermark, as far as Rounds counts them
  std::atomic<std::size_t> references{0};  // of one that does not
  std::vector<std::unique_ptr<NodeState>> node_states;
  std::atomic<NodeState*> used{nullptr};
};

/// Safe from any thread. Channels are unbounded, so this is what holds the sources back.
class BatchContextPool {
 public:
  /// Each source may hold one more while it waits for an arrival.
  BatchContextPool(QueryStream& stream, std::size_t nodes, std::size_t in_flight,
                   std::size_t sources)
      : stream_(&stream),
        nodes_(nodes),
        limit_(in_flight + sources - 1),
        always_allowed_(sources + 3),
        resume_at_(limit_ - std::max<std::size_t>(in_flight / 8, 1)) {}

  /// Null if too many are under way. on_capacity is called once some have ended.
  BatchContext* try_acquire() {
    const std::scoped_lock lock(mutex_);
    const std::size_t in_flight = all_.size() - free_.size();
    if (in_flight == limit_ ||
        (in_flight >= always_allowed_ && slides_.load(std::memory_order_relaxed) > kMaxSlides)) {
      refused_.fetch_add(1, std::memory_order_relaxed);
      return nullptr;
    }
    if (free_.empty()) {
      BatchContext& context = all_.emplace_back();
      context.records = stream_->make_row_buffer(RowBuffer::Kind::records);
      context.node_states.resize(nodes_);
      return &context;
    }
    BatchContext* context = free_.back();
    free_.pop_back();
    return context;
  }
  /// Whether a refused source still has to wait.
  [[nodiscard]] bool full() const noexcept { return refused_.load(std::memory_order_acquire) != 0; }

  /// Each slide may close a window of every key, whose results wait for the sink. So these too hold
  /// the sources back.
  void count_slides(BatchContext& context, Time slides) noexcept {
    context.slides = std::min(slides, kMaxSlides);
    slides_.fetch_add(context.slides, std::memory_order_relaxed);
  }

  void release(BatchContext& context) {
    if (context.slides != 0)
      slides_.fetch_sub(std::exchange(context.slides, 0), std::memory_order_relaxed);
    std::unique_lock lock(mutex_);
    free_.push_back(&context);
    // A source that was woken for each would take a core from the workers for each.
    if (!full() || all_.size() - free_.size() > resume_at_) return;
    const std::size_t refused = refused_.exchange(0);
    lock.unlock();
    on_capacity(refused);
  }

  /// Its batch is done with.
  void retire(BatchContext& context) {
    context.batch ? stream_->retire(context.batch) : stream_->end();
    release(context);
  }
  /// For a round that closes nothing.
  void drop_reference(BatchContext& context) {
    if (context.references.fetch_sub(1, std::memory_order_acq_rel) == 1) retire(context);
  }

  std::function<void(std::size_t refused)> on_capacity;

 private:
  static constexpr Time kMaxSlides = 2000;

  QueryStream* stream_;
  std::size_t nodes_;
  std::size_t limit_;
  std::size_t always_allowed_;  // may be under way, however many slides they span
  std::size_t resume_at_;
  std::mutex mutex_;
  std::deque<BatchContext> all_;
  std::vector<BatchContext*> free_;
  std::atomic<std::size_t> refused_{0};
  std::atomic<Time> slides_{0};
};

}  // namespace spb::ppis::windows
