// The window patterns on standard threads joined by channels, with a thread for each group of
// nodes.
#pragma once

#include <optional>
#include <vector>

#include "engines/channels/auto_wait_controller.hpp"
#include "engines/channels/graph.hpp"
#include "engines/windows/network.hpp"

namespace spb::ppis::windows {

using Thread = GraphNode<NodeMessage*>;

class ChannelSender final : public MessageSender {
 public:
  ChannelSender(Thread& thread, const NodeGroup& own)
      : MessageSender(thread.index), thread_(&thread), own_(&own) {}
  void post(std::size_t to, NodeMessage& message) override {
    thread_->send_to(to - own_->successors.front(), &message);
  }

 private:
  Thread* thread_;
  const NodeGroup* own_;
};

inline void run_on_threads(Network& network) {
  Stream& stream = network.input();
  const bool automatic = stream.settings().wait == WaitPolicy::automatic;
  Graph<NodeMessage*> graph(automatic ? WaitPolicy::block : stream.settings().wait);
  std::vector<Thread*> threads;
  for (const NodeGroup& group : network.groups()) {
    threads.push_back(&graph.add(group.name, [&](Thread& thread) {
      ChannelSender out(thread, group);
      if (group.layer == 0) network.read_all(out, thread.not_full);
      while (const auto message = thread.receive()) (*message)->to->accept(**message, out);
    }));
  }
  for (Thread* thread : threads) {
    for (const std::size_t next : network.groups()[thread->index].successors)
      graph.connect({thread}, {threads[next]}, kUnbounded);
  }
  network.contexts().on_capacity = [&](std::size_t /*refused*/) {
    for (std::size_t source = 0; source < network.sources(); ++source)
      threads[source]->not_full.notify();
  };
  std::optional<AutoWaitController> controller;
  if (automatic) controller.emplace(graph.topology(), stream);
  graph.run([&](std::size_t index) { stream.pin(index); });
}

}  // namespace spb::ppis::windows
