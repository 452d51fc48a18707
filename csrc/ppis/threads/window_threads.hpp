// The window patterns with a thread for each host, on the channels of csrc/engines/channels.
#pragma once

#include <optional>
#include <vector>

#include "engines/channels/auto_wait_controller.hpp"
#include "engines/channels/graph.hpp"
#include "engines/windows/network.hpp"

namespace spb::detail::windows {

using Thread = GraphNode<Letter*>;

class ChannelOutbox final : public Outbox {
 public:
  ChannelOutbox(Thread& thread, const Host& own)
      : Outbox(thread.index), thread_(&thread), own_(&own) {}
  void post(std::size_t to, Letter& letter) override {
    thread_->send_to(to - own_->successors.front(), &letter);
  }

 private:
  Thread* thread_;
  const Host* own_;
};

inline void run_on_threads(Network& network) {
  Stream& stream = network.input();
  const bool automatic = stream.settings().wait == WaitPolicy::automatic;
  Graph<Letter*> graph(automatic ? WaitPolicy::block : stream.settings().wait);
  std::vector<Thread*> threads;
  for (const Host& host : network.hosts()) {
    threads.push_back(&graph.add(host.name, [&](Thread& thread) {
      ChannelOutbox out(thread, host);
      if (host.layer == 0) network.read_all(out, thread.room);
      while (const auto letter = thread.receive()) (*letter)->to->accept(**letter, out);
    }));
  }
  for (Thread* thread : threads) {
    for (const std::size_t next : network.hosts()[thread->index].successors)
      graph.connect({thread}, {threads[next]}, kGrowing);
  }
  network.rounds().on_room = [&](std::size_t /*refused*/) {
    for (std::size_t source = 0; source < network.sources(); ++source) threads[source]->room.ring();
  };
  std::optional<Manager> manager;
  if (automatic) manager.emplace(graph.topology(), stream);
  graph.run([&](std::size_t index) { stream.pin(index); });
}

}  // namespace spb::detail::windows
