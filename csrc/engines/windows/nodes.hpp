// The parts of a farm, and the sink. A node must not touch a BatchContext after it has sent the
// batch's last message.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "engines/windows/node.hpp"
#include "engines/windows/router.hpp"

namespace spb::ppis::windows {

class Collector final : public Node {
 public:
  /// `forwards_at_once` is for the last collector when results need no order. Each worker's results
  /// then go on as they come.
  Collector(bool sorts, bool forwards_at_once)
      : sorts_(sorts), forwards_at_once_(forwards_at_once) {}

  /// Tells the collector how many workers will answer for a batch. The emitter calls this before it
  /// sends anything of that batch.
  void expect(BatchContext& context, std::size_t workers, std::uint64_t sequence) const {
    NodeState& state = context.node_state(index);
    state.awaited = workers;
    state.message = {.context = &context, .sequence = sequence, .completes = true};
  }

 protected:
  void arrive(NodeMessage& message, MessageSender& out) override {
    NodeState& state = message.context->node_state(index);
    if (forwards_at_once_) {
      message.completes = false;
      if (message.buffer->headers().size() != 0) pass(message, out);
    } else if (state.message.buffer == nullptr) {
      state.message.buffer = message.buffer;
    } else {
      const TimedPart timed(timer);
      state.message.buffer->move_rows_from(*message.buffer);
    }
    if (--state.awaited == 0) Node::arrive(state.message, out);
  }

  void handle(NodeMessage& message, MessageSender& out) override {
    if (sorts_ && message.buffer != nullptr) {
      const TimedPart timed(timer, message.buffer);
      message.buffer->sort();
    }
    pass(message, out);
  }

 private:
  void pass(NodeMessage& message, MessageSender& out) {
    message.sequence = passed_++;
    next.front()->send(message, out);
  }

  bool sorts_;
  bool forwards_at_once_;
  std::uint64_t passed_ = 0;
};

class Emitter final : public Node {
 public:
  Emitter(Step::Role role, const Grid& grid, std::size_t degree, BatchContextPool& contexts)
      : router(role, grid, degree),
        contexts_(&contexts),
        by_count_(grid.by_count()),
        slide_(grid.slide()),
        sequences_(degree) {}

  Router router;
  Collector* collector = nullptr;
  // Only the first emitter has this, and admits each batch to the stream.
  QueryStream* admits = nullptr;
  bool numbers = false;

 protected:
  void handle(NodeMessage& message, MessageSender& out) override {
    BatchContext& context = *message.context;
    {
      // Only the first emitter has its rows to itself.
      const TimedPart timed(timer, admits != nullptr ? message.buffer : nullptr);
      if (admits != nullptr) admit(context);
      choose(message);
    }
    const bool closes = context.closes;
    if (closes) {
      collector->expect(context, chosen_.size(), collected_++);
    } else {
      context.references.fetch_add(chosen_.size(), std::memory_order_relaxed);
    }
    for (const std::uint32_t worker : chosen_) {
      NodeState& state = context.node_state(next[worker]->index);
      state.message = {.context = &context,
                       .sequence = sequences_[worker]++,
                       .buffer = message.buffer,
                       .indices = message.indices};
      if (!router.broadcasts()) {
        state.indices.swap(router.indices(worker));
        router.indices(worker).clear();
        state.message.indices = &state.indices;
      }
      next[worker]->send(state.message, out);
    }
    if (!closes) contexts_->drop_reference(context);
  }

 private:
  void admit(BatchContext& context) {
    context.closes = true;
    context.references.store(1, std::memory_order_relaxed);
    if (context.resumed || !context.batch) return;
    const auto [watermark, closes] = admits->admit(*context.batch, *context.records);
    if (numbers) admits->assign_positions(*context.records);
    context.target = watermark;
    if (!context.in_steps) {
      context.watermark = watermark;
      context.closes = by_count_ ? context.records->headers().size() != 0 : closes;
    }
    if (!closes) return;
    const Time before = std::exchange(closed_to_, watermark);
    contexts_->count_slides(context,
                            before == kStartOfTime
                                ? 1
                                : (std::min(watermark, before + (kMaxTime / 2)) - before) / slide_);
  }

  /// Chooses the workers that get this batch. A worker that gets no row can close only a time
  /// window, or flush.
  void choose(const NodeMessage& message) {
    const BatchContext& context = *message.context;
    const RowHeaders headers = message.buffer->headers();
    const bool has_rows =
        message.indices != nullptr ? !message.indices->empty() : headers.size() != 0;
    chosen_.clear();
    if (has_rows && !router.broadcasts()) {
      const auto needing = router.route(headers, message.indices);
      chosen_.assign(needing.begin(), needing.end());
    }
    if ((has_rows && router.broadcasts()) || (context.closes && (!by_count_ || !context.batch))) {
      chosen_.resize(next.size());
      std::iota(chosen_.begin(), chosen_.end(), 0U);
    }
    // The collector can be reached only through a worker.
    if (context.closes && chosen_.empty()) chosen_.push_back(0);
  }

  BatchContextPool* contexts_;
  bool by_count_;
  Time slide_;
  Time closed_to_ = kStartOfTime;
  std::vector<std::uint64_t> sequences_;
  std::uint64_t collected_ = 0;
  std::vector<std::uint32_t> chosen_;
};

class Worker final : public Node {
 public:
  Worker(QueryStream& stream, const StageSpec& spec, BatchContextPool& contexts)
      : stream_(&stream),
        stage_(&stream.make_stage(spec)),
        contexts_(&contexts),
        unused_(stream.make_row_buffer(RowBuffer::Kind::results)) {}

  /// Any thread may ask for this, which is as of the last batch that closed windows.
  [[nodiscard]] OpenWindows open_windows() const noexcept {
    return {.keys = keys_.load(std::memory_order_relaxed),
            .first_end = first_end_.load(std::memory_order_relaxed)};
  }

 protected:
  void handle(NodeMessage& message, MessageSender& out) override {
    BatchContext& context = *message.context;
    if (!context.closes) {
      stage_->fold(*message.buffer, message.indices, *unused_);
      contexts_->drop_reference(context);
      return;
    }
    std::unique_ptr<RowBuffer>& results = context.node_state(index).results;
    if (!results) results = stream_->make_row_buffer(RowBuffer::Kind::results);
    stage_->fold(*message.buffer, message.indices, *results);
    if (!context.batch) {
      stage_->flush_to(context.watermark, *results);
    } else if (!stream_->windows().by_count) {
      stage_->close(context.watermark, *results);
    }
    const OpenWindows open = stage_->open_windows();
    keys_.store(open.keys, std::memory_order_relaxed);
    first_end_.store(open.first_end, std::memory_order_relaxed);
    context.keep(context.node_state(index));
    message.buffer = results.get();
    message.indices = nullptr;
    next.front()->send(message, out);
  }

 private:
  QueryStream* stream_;
  WindowStage* stage_;
  BatchContextPool* contexts_;
  std::unique_ptr<RowBuffer> unused_;
  std::atomic<std::size_t> keys_{0};
  std::atomic<Time> first_end_{kEndOfTime};
};

class SinkNode final : public Node {
 public:
  SinkNode(QueryStream& stream, BatchContextPool& contexts)
      : stream_(&stream), contexts_(&contexts) {}

 protected:
  void handle(NodeMessage& message, MessageSender& /*out*/) override {
    BatchContext& context = *message.context;
    if (message.buffer != nullptr) stream_->emit(*message.buffer, context.batch);
    if (!message.completes) return;
    stream_->emitted_to(context.watermark);
    context.clear_results();
    context.continues ? contexts_->resume(context) : contexts_->retire(context);
  }

 private:
  QueryStream* stream_;
  BatchContextPool* contexts_;
};

}  // namespace spb::ppis::windows
