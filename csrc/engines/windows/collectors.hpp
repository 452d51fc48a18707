// The nodes that wait for a farm's workers. The emitter tells them how many will answer.
#pragma once

#include <cstdint>
#include <vector>

#include "engines/windows/emitter.hpp"
#include "engines/windows/format_shares.hpp"

namespace spb::ppis::windows {

/// Gathers the results of a batch in one buffer.
class Collector final : public Node {
 public:
  explicit Collector(bool sorts) : sorts_(sorts) {}

  // The last collector has this if its workers sort their results. It then merges many results in
  // shares, on as many threads as the runtime offers.
  QueryStream* formats = nullptr;

 protected:
  void arrive(NodeMessage& message, MessageSender& out) override {
    NodeState& state = message.context->node_state(index);
    state.senders.push_back(message.sender);
    if (--state.awaited == 0) Node::arrive(state.message, out);
  }

  void handle(NodeMessage& message, MessageSender& out) override {
    NodeState& state = message.context->node_state(index);
    if (formats == nullptr || !format(state, out)) {
      // The last results to come carry the stamps of the calls that the batch has waited for.
      message.buffer = state.senders.back()->message.buffer;
      const TimedPart timed(timer, message.buffer);
      for (const NodeState* sender : std::span(state.senders).first(state.senders.size() - 1))
        message.buffer->move_rows_from(*sender->message.buffer);
      if (sorts_) message.buffer->sort();
    }
    message.sender = &state;
    message.sequence = passed_++;
    next.front()->send(message, out);
  }

 private:
  bool format(NodeState& state, MessageSender& out) {
    buffers_.clear();
    for (const NodeState* sender : state.senders) buffers_.push_back(sender->message.buffer);
    const std::size_t count = count_shares(*formats, buffers_, out.width());
    if (count == 0) return false;
    state.formatted.resize(count);
    out.for_each_index(count, [&](std::size_t share) {
      formats->format({.buffers = buffers_, .index = share, .count = count}, out.width() == 1,
                      state.formatted[share]);
    });
    state.message.formatted = state.formatted;
    state.message.context->keep(state);
    return true;
  }

  bool sorts_;
  std::uint64_t passed_ = 0;
  std::vector<const RowBuffer*> buffers_;
};

/// The last collector when results need no order. Each worker's results go on as they come.
class ForwardingCollector final : public Node {
 protected:
  void arrive(NodeMessage& message, MessageSender& out) override {
    NodeState& state = message.context->node_state(index);
    message.completes = false;
    if (message.buffer->headers().size() != 0) handle(message, out);
    if (--state.awaited == 0) Node::arrive(state.message, out);
  }
  void handle(NodeMessage& message, MessageSender& out) override {
    message.sequence = passed_++;
    next.front()->send(message, out);
  }

 private:
  std::uint64_t passed_ = 0;
};

/// Joins two farms. Each worker of the first routes its own results, and the workers of the second
/// read them where they lie. This node only counts the answers.
class AllToAll final : public Node {
 protected:
  void before_turn(NodeMessage& message) override {
    static_cast<Emitter*>(next.front())->route(message, message.sender->routes);
  }
  void arrive(NodeMessage& message, MessageSender& out) override {
    const TimedPart timed(timer);
    NodeState& state = message.context->node_state(index);
    state.senders.push_back(message.sender);
    if (--state.awaited == 0) handle(state.message, out);
  }
  void handle(NodeMessage& message, MessageSender& out) override {
    message.sender = &message.context->node_state(index);
    defer(message, out);
  }
  void after_turn(NodeMessage& message, MessageSender& out) override {
    next.front()->send(message, out);
  }
};

}  // namespace spb::ppis::windows
