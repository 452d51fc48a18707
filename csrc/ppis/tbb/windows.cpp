// The window patterns as a oneTBB flow graph, with a serial node for each group of nodes, on a pool
// of `nthreads` threads.
#include <oneapi/tbb/flow_graph.h>

#include <deque>

#include "engines/windows/network.hpp"
#include "ppis/tbb/pool.hpp"

namespace spb::ppis::windows {
namespace {

namespace flow = tbb::flow;

// Every group has a higher priority than the sources, which may sleep, and a group nearer the sink
// has a higher one still. Otherwise a small pool would wait for the next arrival while the last one
// lay unprocessed.
class FlowGraph {
 public:
  explicit FlowGraph(Network& network)
      : network_(&network), source_(graph_, flow::unlimited, [this](flow::continue_msg token) {
          read_once();
          return token;
        }) {
    for (std::size_t group = network.sources(); group < network.groups().size(); ++group) {
      const auto body = [this, group](NodeMessage* message) {
        FlowSender out(*this, group);
        message->to->accept(*message, out);
        return flow::continue_msg{};
      };
      groups_.emplace_back(graph_, flow::serial, body,
                           static_cast<flow::node_priority_t>(network.groups()[group].layer));
    }
    network.contexts().on_capacity = [this](std::size_t refused) { start_sources(refused); };
  }

  void run() {
    start_sources(network_->readers());
    graph_.wait_for_all();
  }

 private:
  struct FlowSender final : MessageSender {
    FlowSender(FlowGraph& given, std::size_t own_group) : MessageSender(own_group), owner(&given) {}
    void post(std::size_t to, NodeMessage& message) override {
      owner->groups_[to - owner->network_->sources()].try_put(&message);
    }
    [[nodiscard]] std::size_t width() const noexcept override {
      return owner->network_->input().settings().nthreads;
    }
    /// The isolation keeps the waiting thread from taking a turn at the source, where it may sleep.
    void for_each_index(std::size_t count, const std::function<void(std::size_t)>& work) override {
      tbb::this_task_arena::isolate(
          [&] { tbb::parallel_for(std::size_t{0}, count, work, tbb::simple_partitioner()); });
    }
    FlowGraph* owner;
  };

  void start_sources(std::size_t count) {
    while (count-- != 0) source_.try_put({});
  }

  /// A source is a task that starts its own successor. A source that is refused a context is
  /// started again by on_capacity.
  void read_once() {
    FlowSender out(*this, 0);
    BatchContext* context = network_->contexts().try_acquire();
    if (context != nullptr && network_->read(*context, out)) start_sources(1);
  }

  Network* network_;
  flow::graph graph_;
  flow::function_node<flow::continue_msg> source_;
  std::deque<flow::function_node<NodeMessage*>> groups_;
};

void run_on_pool(Network& network) {
  in_pool(network.input(), network.input().settings().nthreads, [&] { FlowGraph(network).run(); });
}

}  // namespace
}  // namespace spb::ppis::windows

SPB_PPI(ppi) { spb::ppis::windows::declare_patterns(ppi, spb::ppis::windows::run_on_pool, true); }
