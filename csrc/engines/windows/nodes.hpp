// A farm's workers, and the sink.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "engines/windows/call_cost.hpp"
#include "engines/windows/format_shares.hpp"
#include "engines/windows/node.hpp"

namespace spb::ppis::windows {

class Worker final : public Node {
 public:
  Worker(QueryStream& stream, const StageSpec& spec, BatchContextPool& contexts)
      : stream_(&stream),
        stage_(&stream.make_stage(spec)),
        contexts_(&contexts),
        unused_(stream.make_row_buffer(RowBuffer::Kind::results)) {}

  [[nodiscard]] bool is_cheap() const noexcept override { return cost_.is_cheap(); }
  [[nodiscard]] bool folds_together() const noexcept { return stage_->folds_together(); }
  /// Any thread may ask for this, which is as of the last batch that closed windows.
  [[nodiscard]] OpenWindows open_windows() const noexcept {
    return {.keys = keys_.load(std::memory_order_relaxed),
            .first_end = first_end_.load(std::memory_order_relaxed)};
  }

  bool sorts = false;
  bool formats = false;

 protected:
  void handle(NodeMessage& message, MessageSender& out) override {
    BatchContext& context = *message.context;
    if (!context.closes) {
      fold(message, *unused_);
      contexts_->drop_reference(context);
      return;
    }
    NodeState& state = context.node_state(index);
    std::unique_ptr<RowBuffer>& results = state.results;
    if (!results) results = stream_->make_row_buffer(RowBuffer::Kind::results);
    if (message.parts != nullptr) {
      stage_->fold_together(state.parts, *results);
      state.parts.clear();
    } else {
      fold(message, *results);
    }
    if (!context.batch) {
      stage_->flush_to(context.watermark, *results);
    } else if (!stream_->windows().by_count) {
      stage_->close(context.watermark, *results);
    }
    const OpenWindows open = stage_->open_windows();
    keys_.store(open.keys, std::memory_order_relaxed);
    first_end_.store(open.first_end, std::memory_order_relaxed);
    context.keep(state);
    message = {.context = &context, .buffer = results.get(), .sender = &state};
    if (results->headers().size() != 0) finish(state);
    next.front()->send(message, out);
  }

 private:
  void fold(const NodeMessage& message, RowBuffer& out) {
    cost_.call(message.sequence, [&] { stage_->fold(*message.buffer, message.indices, out); });
  }

  /// Does the work on the results that would otherwise fall to the collector or the sink.
  void finish(NodeState& state) {
    if (sorts) {
      const TimedPart timed(timer, state.results.get());
      state.results->sort();
    }
    const RowBuffer* const results = state.results.get();
    if (!formats || count_shares(*stream_, {&results, 1}, 1) == 0) return;
    state.formatted.resize(1);
    stream_->format({.buffers = {&results, 1}}, false, state.formatted.front());
    state.message.formatted = state.formatted;
  }

  QueryStream* stream_;
  WindowStage* stage_;
  BatchContextPool* contexts_;
  std::unique_ptr<RowBuffer> unused_;
  std::atomic<std::size_t> keys_{0};
  std::atomic<Time> first_end_{kEndOfTime};
  CallCost cost_;
};

class SinkNode final : public Node {
 public:
  SinkNode(QueryStream& stream, BatchContextPool& contexts)
      : stream_(&stream), contexts_(&contexts) {}

 protected:
  void handle(NodeMessage& message, MessageSender& /*out*/) override {
    BatchContext& context = *message.context;
    for (const FormattedResults& each : message.formatted) stream_->emit_formatted(each);
    if (message.buffer != nullptr && message.formatted.empty())
      stream_->emit(*message.buffer, context.batch);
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
