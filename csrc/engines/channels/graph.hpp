// Threads joined by channels: pipelines, farms, all-to-all, and feedback edges.
#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "engines/channels/channel.hpp"
#include "engines/channels/places.hpp"
#include "engines/channels/waiting.hpp"

namespace spb::ppis {

/// The part of a node that does not depend on the type of its values.
struct NodeBase {
  std::string name;
  std::size_t index = 0;
  Notifier not_empty;
  Notifier not_full;
  // The number of values that were sent to this node on demand, and that it has not finished with.
  alignas(threading::kCacheLine) std::atomic<std::size_t> load{0};
};

struct Edge {
  NodeBase* from;
  NodeBase* to;
  ChannelBase* channel;
  bool feedback;
};

/// Nodes are numbered so that every edge but a feedback edge leads to a later one.
struct Topology {
  std::vector<NodeBase*> nodes;
  std::vector<Edge> edges;
};

template <class T>
class Graph;

/// One thread's ends of its channels. Only that thread calls the node.
template <class T>
class GraphNode : public NodeBase {
 public:
  /// Waits for a value from any input, taking the inputs in turn. Returns nothing once all have
  /// ended.
  [[gnu::always_inline]] std::optional<T> receive() noexcept {
    if (std::exchange(busy_, on_demand_)) {
      load.fetch_sub(1, std::memory_order_relaxed);
      if (own_places_ != nullptr) own_places_->give_back();
    }
    return inputs_.receive(not_empty);
  }
  /// Returns a value that will be received after `distance` others, or null if none is known.
  [[nodiscard]] const T* peek(std::size_t distance) const noexcept {
    return inputs_.open.size() == 1 ? inputs_.open.front()->peek(distance) : nullptr;
  }
  /// Works like receive(), on the node's feedback edges.
  std::optional<T> receive_back() noexcept { return back_inputs_.receive(not_empty); }
  /// Works like receive_back(), but also returns nothing if no value comes within `seconds`.
  std::optional<T> receive_back_within(double seconds) noexcept {
    if (seconds > 0 && !back_inputs_.find()) {
      const auto deadline = steady_ns() + static_cast<std::int64_t>(std::min(seconds, 1e6) * 1e9);
      not_empty.wait([this] { return back_inputs_.find(); },
                     [this] { return policy_of(back_inputs_.open); }, deadline);
    }
    return back_inputs_.try_receive();
  }

  /// Sends on demand, to the least loaded successor that has space. Equally loaded successors take
  /// turns.
  [[gnu::always_inline]] void send(T value) {
    if (outputs_.size() == 1) [[likely]] {
      outputs_.front()->push(std::move(value));
    } else {
      send_on_demand(std::move(value));
    }
  }
  /// Sends to one successor, as routing by key needs. Successors are numbered in the order in which
  /// they were connected.
  void send_to(std::size_t successor, T value) {
    if (NodeBase* counted = counted_[successor])
      counted->load.fetch_add(1, std::memory_order_relaxed);
    outputs_[successor]->push(std::move(value));
  }
  /// Sends on a feedback edge, which never waits.
  void send_back(T value, std::size_t edge = 0) { back_outputs_[edge]->put(std::move(value)); }

  /// Closes the node's outputs. The graph does so when the node's body returns.
  void close() noexcept {
    for (Channel<T>* channel : outputs_) channel->close();
    for (Channel<T>* channel : back_outputs_) channel->close();
  }

 private:
  friend class Graph<T>;

  /// A thread may sleep only if every channel that it waits for will notify it.
  static WaitPolicy policy_of(std::span<Channel<T>* const> channels) noexcept {
    for (const Channel<T>* channel : channels) {
      if (const WaitPolicy policy = channel->policy(); policy != WaitPolicy::block) return policy;
    }
    return WaitPolicy::block;
  }

  struct Inputs {
    std::optional<T> try_receive() noexcept {
      if (!find()) return std::nullopt;
      return open[std::exchange(next, next + 1)]->take();
    }
    [[gnu::always_inline]] std::optional<T> receive(Notifier& notifier) noexcept {
      return open.size() == 1 ? open.front()->pop() : receive_from_any(notifier);
    }
    [[gnu::noinline]] std::optional<T> receive_from_any(Notifier& notifier) noexcept {
      if (!find()) {
        const auto ready = [this] {
          std::erase_if(open, [](Channel<T>* channel) { return channel->ended(); });
          return open.empty() || find();
        };
        notifier.wait(ready, [this] { return policy_of(open); });
      }
      return try_receive();
    }
    bool find() noexcept {
      for (std::size_t left = open.size(); left != 0; --left, ++next) {
        if (next >= open.size()) next = 0;
        if (open[next]->has_value()) return true;
      }
      return false;
    }

    std::vector<Channel<T>*> open;
    std::size_t next = 0;
  };

  [[gnu::noinline]] void send_on_demand(T value) {
    if (next_places_ != nullptr) {
      const Notifier::TimedWait timed(not_full);
      next_places_->take(policy_of(outputs_));
    }
    if (!choose())
      not_full.wait([this] { return choose(); }, [this] { return policy_of(outputs_); });
    send_to(chosen_, std::move(value));
  }

  bool choose() noexcept {
    constexpr std::size_t kNone = ~std::size_t{0};
    std::size_t least = kNone;
    for (std::size_t left = outputs_.size(), at = chosen_; left != 0 && least != 0; --left) {
      if (++at == outputs_.size()) at = 0;
      const std::size_t its =
          counted_[at] != nullptr ? counted_[at]->load.load(std::memory_order_relaxed) : 0;
      if (its < least && outputs_[at]->has_space()) {
        least = its;
        chosen_ = at;
      }
    }
    return least != kNone;
  }

  alignas(threading::kCacheLine) Inputs inputs_;
  Inputs back_inputs_;
  std::vector<Channel<T>*> outputs_;
  // For each output, the node at its other end if that node's load is counted, and otherwise null.
  std::vector<NodeBase*> counted_;
  std::vector<Channel<T>*> back_outputs_;
  // In an all-to-all, these are the places of this node's farm and of the one that it sends to.
  Places* own_places_ = nullptr;
  Places* next_places_ = nullptr;
  std::size_t chosen_ = 0;
  bool on_demand_ = false;
  bool busy_ = false;
  std::function<void(GraphNode&)> body_;
};

template <class T>
class Graph {
 public:
  using Nodes = std::vector<GraphNode<T>*>;

  explicit Graph(WaitPolicy policy) : policy_(policy) {}

  /// Adds a node. Add the sources first, and every node after its predecessors. The body must not
  /// throw, and must drain its inputs.
  GraphNode<T>& add(std::string name, std::function<void(GraphNode<T>&)> body) {
    GraphNode<T>& node = nodes_.emplace_back();
    node.name = std::move(name);
    node.index = topology_.nodes.size();
    node.body_ = std::move(body);
    topology_.nodes.push_back(&node);
    return node;
  }

  /// Connects each node of `from` to each node of `to`, which makes a pipeline's link, either end
  /// of a farm, or an all-to-all. A node may be in `to` for only one call. Without `on_demand`,
  /// GraphNode::send takes the successors in turn, which spares a shared counter for nodes that
  /// route by key.
  void connect(const Nodes& from, const Nodes& to, std::size_t capacity, bool on_demand = true) {
    if (on_demand && from.size() > 1 && to.size() > 1 && capacity != kUnbounded) {
      Places& places = places_.emplace_back(to.size(), capacity);
      for (GraphNode<T>* origin : from) origin->next_places_ = &places;
      for (GraphNode<T>* target : to) target->own_places_ = &places;
    }
    for (GraphNode<T>* target : to) {
      target->on_demand_ = on_demand && to.size() > 1;
      for (GraphNode<T>* origin : from) {
        Channel<T>& channel = add_channel(*origin, *target, capacity, false);
        origin->outputs_.push_back(&channel);
        origin->counted_.push_back(target->on_demand_ ? target : nullptr);
        target->inputs_.open.push_back(&channel);
      }
    }
  }

  /// Adds a feedback edge. Its channel is unbounded, because a cycle of full channels would
  /// deadlock.
  void feed_back(GraphNode<T>& from, GraphNode<T>& to) {
    Channel<T>& channel = add_channel(from, to, kUnbounded, true);
    from.back_outputs_.push_back(&channel);
    to.back_inputs_.open.push_back(&channel);
  }

  [[nodiscard]] const Topology& topology() const noexcept { return topology_; }

  /// Runs the first node on this thread, and every other node on a thread of its own. Each thread
  /// first calls `enter(index)`. No node runs until all threads exist, so starting them is not
  /// measured, and a failure to start one leaves none waiting.
  void run(const std::function<void(std::size_t)>& enter) {
    threading::FutexCounter gate;
    threading::FutexCounter awake;
    bool go = false;
    std::vector<std::jthread> threads;
    try {
      for (std::size_t index = 1; index < nodes_.size(); ++index) {
        threads.emplace_back([&, index] {
          enter(index);
          await(gate, WaitPolicy::block, [](std::uint32_t open) { return open != 0; });
          awake.increment();
          if (go) work(nodes_[index]);
        });
      }
    } catch (...) {
      gate.increment();
      throw;
    }
    enter(0);
    go = true;
    gate.increment();
    await(awake, WaitPolicy::block, [&](std::uint32_t count) { return count == threads.size(); });
    work(nodes_.front());
  }

 private:
  static void work(GraphNode<T>& node) noexcept {
    node.body_(node);
    node.close();
  }

  Channel<T>& add_channel(GraphNode<T>& from, GraphNode<T>& to, std::size_t capacity,
                          bool feedback) {
    Channel<T>& channel = channels_.emplace_back(capacity, policy_, from.not_full, to.not_empty);
    topology_.edges.push_back(
        {.from = &from, .to = &to, .channel = &channel, .feedback = feedback});
    return channel;
  }

  WaitPolicy policy_;
  std::deque<GraphNode<T>> nodes_;
  std::deque<Channel<T>> channels_;
  std::deque<Places> places_;
  Topology topology_;
};

}  // namespace spb::ppis
