// The state that follows one batch through a network, and the bound on the batches in flight.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "engines/windows/router.hpp"
#include "spbench/query_stream.hpp"

namespace spb::ppis::windows {

class Node;
struct BatchContext;
struct NodeState;

/// What one node sends to another. A runtime carries nothing else.
struct NodeMessage {
  BatchContext* context = nullptr;
  Node* to = nullptr;
  // The message's position among all that go to its node, by any route.
  std::uint64_t sequence = 0;
  RowBuffer* buffer = nullptr;
  const RowIndices* indices = nullptr;
  // After an all-to-all, a worker gets these rows in place of the buffer's.
  const std::vector<ChosenRows>* parts = nullptr;
  // The sink writes these in place of the buffer.
  std::span<const FormattedResults> formatted{};  // NOLINT(readability-redundant-member-init)
  NodeState* sender = nullptr;
  NodeMessage* next_deferred = nullptr;
  bool completes = false;  // This tells the sink that no more messages of this batch follow.
  bool continues = false;  // The node's next message will have the same sequence number.
};

/// What one node keeps for one batch.
struct NodeState {
  NodeMessage message;
  Routes routes;  // These are of an emitter's rows, or of a worker's results before an all-to-all.
  std::vector<NodeState*> senders;  // For a collector, the workers that have answered.
  std::vector<ChosenRows> parts;
  std::vector<FormattedResults> formatted;
  std::unique_ptr<RowBuffer> results;
  NodeState* next_used = nullptr;
  std::size_t awaited = 0;  // For a collector, the number of workers that have yet to answer.
};

struct BatchContext {
  /// Returns a node's state for this batch. Only one thread at a time uses the state of any one
  /// node.
  NodeState& node_state(std::size_t node) {
    if (!node_states[node]) node_states[node] = std::make_unique<NodeState>();
    return *node_states[node];
  }
  /// Notes that `state` holds results, which are cleared when the batch is finished. Any thread may
  /// call this.
  void keep(NodeState& state) noexcept {
    state.next_used = used.exchange(&state, std::memory_order_relaxed);
  }
  /// Any batch may happen to close many windows. Large buffers are freed, so that not every context
  /// keeps that much memory.
  void clear_results() noexcept {
    const std::size_t spare = batch ? 2 * batch->size() : 0;
    for (NodeState* state = used.exchange(nullptr, std::memory_order_relaxed); state != nullptr;
         state = state->next_used) {
      if (state->results) state->results->clear(continues ? ~std::size_t{0} : spare);
      if (!continues) state->formatted.clear();
    }
  }

  BatchHandle batch;  // The handle is empty in the last context, which flushes the windows.
  std::unique_ptr<RowBuffer> records;
  Time watermark = kStartOfTime;
  /// The batch may close a window, and so goes on to the sink. Any other batch ends at the first
  /// workers.
  bool closes = false;
  /// A batch that may close very many windows goes through the network several times. The first
  /// time folds its rows, and each later time raises `watermark` by a step, up to `target`.
  bool in_steps = false;
  bool resumed = false;    // This is not the first time.
  bool continues = false;  // This is not the last time.
  Time target = kStartOfTime;
  Time slides = 0;  // The slides by which the batch moves the watermark, up to the pool's limit.
  // The nodes that still use a batch that closes no window.
  std::atomic<std::size_t> references{0};
  std::vector<std::unique_ptr<NodeState>> node_states;
  std::atomic<NodeState*> used{nullptr};
};

/// Recycles the contexts. Channels are unbounded, so this pool is what holds the sources back. Any
/// thread may call it.
class BatchContextPool {
 public:
  /// The pool allows `in_flight` batches, and each further source may hold one more context while
  /// it waits for an arrival.
  BatchContextPool(QueryStream& stream, std::size_t nodes, std::size_t in_flight,
                   std::size_t sources)
      : stream_(&stream),
        nodes_(nodes),
        limit_(in_flight + sources - 1),
        always_allowed_(sources + 3),
        resume_at_(limit_ - std::max<std::size_t>(in_flight / 8, 1)) {}

  /// Returns a free context, or one that is to take its next step. Returns null if too many batches
  /// are in flight. on_capacity is then called once some have finished.
  BatchContext* try_acquire() {
    const std::scoped_lock lock(mutex_);
    if (resumed_ != nullptr) return std::exchange(resumed_, nullptr);
    const std::size_t in_flight = all_.size() - free_.size();
    if (in_flight == limit_ || in_steps_ != 0 ||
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
  /// Returns whether a source that was refused a context still has to wait.
  [[nodiscard]] bool full() const noexcept { return refused_.load(std::memory_order_acquire) != 0; }

  /// Each slide may close a window of every key, and the results wait for the sink. The slides in
  /// flight therefore hold the sources back too.
  void count_slides(BatchContext& context, Time slides) noexcept {
    context.slides = std::min(slides, kMaxSlides);
    slides_.fetch_add(context.slides, std::memory_order_relaxed);
  }

  /// Call this before the batch is sent. Its source then reads no further, and so cannot be waiting
  /// for an arrival when the next step is due.
  void take_in_steps(BatchContext& context) {
    context.in_steps = true;
    const std::scoped_lock lock(mutex_);
    ++in_steps_;
  }
  [[nodiscard]] bool has_batch_in_steps() {
    const std::scoped_lock lock(mutex_);
    return in_steps_ != 0;
  }
  /// Hands a context whose step has reached the sink back to the sources.
  void resume(BatchContext& context) {
    context.resumed = true;
    std::unique_lock lock(mutex_);
    resumed_ = &context;
    wake_sources(lock);
  }

  void release(BatchContext& context) {
    if (context.slides != 0)
      slides_.fetch_sub(std::exchange(context.slides, 0), std::memory_order_relaxed);
    std::unique_lock lock(mutex_);
    free_.push_back(&context);
    const bool was_in_steps = std::exchange(context.in_steps, false);
    context.resumed = false;
    in_steps_ -= was_in_steps ? 1 : 0;
    // Sources resume only after several contexts are free. Waking a source for each one would take
    // a core from the workers every time.
    if (was_in_steps || all_.size() - free_.size() <= resume_at_) wake_sources(lock);
  }

  /// Retires the context's batch, or ends the stream for the last context, and recycles the
  /// context.
  void retire(BatchContext& context) {
    context.batch ? stream_->retire(context.batch) : stream_->end();
    release(context);
  }
  /// Drops one reference to a batch that closes no window. The last reference retires the batch.
  void drop_reference(BatchContext& context) {
    if (context.references.fetch_sub(1, std::memory_order_acq_rel) == 1) retire(context);
  }

  std::function<void(std::size_t refused)> on_capacity;

 private:
  static constexpr Time kMaxSlides = 2000;

  void wake_sources(std::unique_lock<std::mutex>& lock) {
    if (!full()) return;
    const std::size_t refused = refused_.exchange(0);
    lock.unlock();
    on_capacity(refused);
  }

  QueryStream* stream_;
  std::size_t nodes_;
  std::size_t limit_;
  // This many batches may be in flight, however many slides they span.
  std::size_t always_allowed_;
  std::size_t resume_at_;
  std::mutex mutex_;
  std::deque<BatchContext> all_;
  std::vector<BatchContext*> free_;
  std::size_t in_steps_ = 0;
  BatchContext* resumed_ = nullptr;  // The first emitter lets only one batch at a time take steps.
  std::atomic<std::size_t> refused_{0};
  std::atomic<Time> slides_{0};
};

}  // namespace spb::ppis::windows
