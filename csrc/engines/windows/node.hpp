// The base of a network's nodes. A node handles its messages in order, on one thread at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <queue>
#include <utility>
#include <vector>

#include "engines/windows/batch_context.hpp"

namespace spb::ppis::windows {

/// How a group of nodes sends messages through the runtime. A group is a thread, or a serial node
/// of a task graph.
class MessageSender : public Interface {
 public:
  explicit MessageSender(std::size_t own_group) : group(own_group) {}
  /// Sends a message to group `to`, which must then call Node::accept on `message.to`. This call
  /// never waits.
  virtual void post(std::size_t to, NodeMessage& message) = 0;

  std::size_t group;
};

// NOLINTBEGIN(misc-no-recursion): nodes that share a thread call each other, and only forwards
class Node : public Interface {
 public:
  static constexpr std::size_t kCallersGroup = ~std::size_t{0};

  /// Delivers a message to this node. Call it on the thread that owns `out`.
  void send(NodeMessage& message, MessageSender& out) {
    message.to = this;
    group == kCallersGroup || group == out.group ? accept(message, out) : out.post(group, message);
  }

  void accept(NodeMessage& message, MessageSender& out) {
    if (!shared) {
      arrive(message, out);
      return;
    }
    // The thread that is already in this node also handles the other threads' messages, so no
    // thread waits.
    std::unique_lock lock(mutex_);
    pending_.push_back(&message);
    if (std::exchange(draining_, true)) return;
    for (; !pending_.empty(); lock.lock()) {
      pending_.swap(taken_);
      lock.unlock();
      for (NodeMessage* each : taken_) arrive(*each, out);
      taken_.clear();
    }
    draining_ = false;
  }

  std::size_t index = 0;
  std::size_t group = kCallersGroup;
  bool shared = false;  // Several threads may call this node.
  std::vector<Node*> next;
  PartTimer* timer = nullptr;  // An emitter or a collector has this when stages are timed.

 protected:
  virtual void arrive(NodeMessage& message, MessageSender& out) {
    if (message.sequence != expected_) {
      early_.emplace(message.sequence, &message);
      return;
    }
    for (NodeMessage* next_message = &message;;) {
      const bool continues = next_message->continues;
      handle(*next_message, out);
      if (continues) return;
      ++expected_;
      if (early_.empty() || early_.top().first != expected_) return;
      next_message = early_.top().second;
      early_.pop();
    }
  }
  virtual void handle(NodeMessage& message, MessageSender& out) = 0;

 private:
  using Early = std::pair<std::uint64_t, NodeMessage*>;
  std::uint64_t expected_ = 0;
  std::priority_queue<Early, std::vector<Early>, std::greater<>> early_;
  std::mutex mutex_;
  std::vector<NodeMessage*> pending_;
  std::vector<NodeMessage*> taken_;
  bool draining_ = false;
};
// NOLINTEND(misc-no-recursion)

}  // namespace spb::ppis::windows
