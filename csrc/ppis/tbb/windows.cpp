// The window patterns as a oneTBB flow graph, with a serial node for each group of nodes, on a pool
// of `nthreads` threads.
#include <oneapi/tbb/flow_graph.h>

#include <deque>
#include <mutex>
#include <vector>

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
      : network_(&network),
        source_(graph_, flow::unlimited,
                [this](flow::continue_msg token) {
                  read_some();
                  return token;
                }),
        busy_(network.groups().size()) {
    for (std::size_t group = network.sources(); group < network.groups().size(); ++group) {
      const auto body = [this, group](NodeMessage* message) {
        const std::scoped_lock lock(busy_[group]);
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
      has_posted = true;
    }
    void post_cheap(std::size_t to, NodeMessage& message) override {
      const std::unique_lock lock(owner->busy_[to], std::try_to_lock);
      if (!lock) {
        post(to, message);
        return;
      }
      FlowSender own(*owner, to);
      message.to->accept(message, own);
      has_posted = has_posted || own.has_posted;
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
    bool has_posted = false;
  };

  void start_sources(std::size_t count) {
    while (count-- != 0) source_.try_put({});
  }

  /// A source is a task that reads until it has made another task, and then starts its own
  /// successor. A source that pauses, or is refused a context, is started again by on_capacity.
  void read_some() {
    FlowSender out(*this, 0);
    for (int left = kMostReads; left != 0 && !out.has_posted; --left) {
      BatchContext* context = network_->try_pause() ? nullptr : network_->contexts().try_acquire();
      if (context == nullptr || !network_->read(*context, out)) return;
    }
    start_sources(1);
  }

  static constexpr int kMostReads = 256;

  Network* network_;
  flow::graph graph_;
  flow::function_node<flow::continue_msg> source_;
  std::deque<flow::function_node<NodeMessage*>> groups_;
  std::vector<std::mutex> busy_;  // The thread that is in a group's nodes holds the group's lock.
};

void run_on_pool(Network& network) {
  in_pool(network.input(), network.input().settings().nthreads, [&] { FlowGraph(network).run(); });
}

}  // namespace
}  // namespace spb::ppis::windows

SPB_PPI(ppi) { spb::ppis::windows::declare_patterns(ppi, spb::ppis::windows::run_on_pool, true); }
