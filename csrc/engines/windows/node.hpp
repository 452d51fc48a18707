// The base of a network's nodes. A node handles its messages in order, on one thread at a time. A
// node must not touch a BatchContext after it has sent the batch's last message.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <mutex>
#include <queue>
#include <utility>
#include <vector>

#include "engines/windows/batch_context.hpp"
#include "harness/core/spin_lock.hpp"

namespace spb::ppis::windows {

/// How a group of nodes sends messages through the runtime. A group is a thread, or a serial node
/// of a task graph.
class MessageSender : public Interface {
 public:
  explicit MessageSender(std::size_t own_group) : group(own_group) {}
  /// Sends a message to group `to`, which must then call Node::accept on `message.to`. This call
  /// never waits.
  virtual void post(std::size_t to, NodeMessage& message) = 0;

  /// Works like post(), for a message that costs less to handle than to hand over. A runtime whose
  /// groups have no threads of their own may handle it on this thread.
  virtual void post_cheap(std::size_t to, NodeMessage& message) { post(to, message); }
  /// Returns how many of the calls of for_each_index() can run at once.
  [[nodiscard]] virtual std::size_t width() const noexcept { return 1; }
  /// Calls `work` with each index below `count`, and waits for all of the calls.
  virtual void for_each_index(std::size_t count, const std::function<void(std::size_t)>& work) {
    for (std::size_t index = 0; index < count; ++index) work(index);
  }

  std::size_t group;
  NodeMessage* deferred = nullptr;  // See Node::defer.
  NodeMessage* last_deferred = nullptr;
};

// NOLINTBEGIN(misc-no-recursion): nodes that share a thread call each other, and only forwards
class Node : public Interface {
 public:
  static constexpr std::size_t kCallersGroup = ~std::size_t{0};

  /// Delivers a message to this node. Call it on the thread that owns `out`. With `may_stay`, that
  /// thread has nothing else to do for the batch.
  void send(NodeMessage& message, MessageSender& out, bool may_stay = false) {
    message.to = this;
    if (group == kCallersGroup || group == out.group) {
      accept(message, out);
    } else {
      may_stay&& is_cheap() ? out.post_cheap(group, message) : out.post(group, message);
    }
  }

  void accept(NodeMessage& message, MessageSender& out) {
    before_turn(message);
    shared ? take_turn(message, out) : arrive(message, out);
    for (NodeMessage* each = std::exchange(out.deferred, nullptr); each != nullptr;) {
      NodeMessage& own = *std::exchange(each, each->next_deferred);
      after_turn(own, out);
    }
  }

  [[nodiscard]] virtual bool is_cheap() const noexcept { return false; }

  std::size_t index = 0;
  std::size_t group = kCallersGroup;
  bool shared = false;  // Several threads may call this node.
  std::vector<Node*> next;
  PartTimer* timer = nullptr;  // This times the engine's own work, when stages are timed.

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

  /// In a shared node, several threads may be in these two at once.
  virtual void before_turn(NodeMessage& /*message*/) {}
  virtual void after_turn(NodeMessage& /*message*/, MessageSender& /*out*/) {}
  /// Has this thread call after_turn() with the message. A node that defers must not send within
  /// its turn.
  static void defer(NodeMessage& message, MessageSender& out) noexcept {
    message.next_deferred = nullptr;
    (out.deferred == nullptr ? out.deferred : out.last_deferred->next_deferred) = &message;
    out.last_deferred = &message;
  }

 private:
  /// The thread that is already in this node also handles the other threads' messages, so no thread
  /// waits.
  void take_turn(NodeMessage& message, MessageSender& out) {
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

  using Early = std::pair<std::uint64_t, NodeMessage*>;
  std::uint64_t expected_ = 0;
  std::priority_queue<Early, std::vector<Early>, std::greater<>> early_;
  threading::SpinLock mutex_;
  std::vector<NodeMessage*> pending_;
  std::vector<NodeMessage*> taken_;
  bool draining_ = false;
};
// NOLINTEND(misc-no-recursion)

}  // namespace spb::ppis::windows
