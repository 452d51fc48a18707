// The window patterns on FastFlow 3, with a FastFlow node for each group of nodes. As in WindFlow,
// each layer is the first set of an all-to-all, whose second set is a pipeline that holds the next
// all-to-all.
#define NO_DEFAULT_MAPPING
#define MAX_NUM_THREADS 4608

#include <deque>
#include <ff/ff.hpp>
#include <memory>
#include <vector>

#include "engines/channels/waiting.hpp"
#include "engines/windows/network.hpp"
#include "ppis/ff/combined_node.hpp"

namespace spb::ppis::windows {
namespace {

/// What the nodes of one graph share.
struct SharedState {
  Network* network;
  threading::FutexCounter started;
  std::deque<Notifier> not_full_by_source;  // There is one for each source.
};

/// `Base` is ff_monode for a group with outputs, and ff_minode for the sink.
template <class Base>
class GroupNode final : public Base, MessageSender {  // NOLINT(misc-multiple-inheritance)
 public:
  GroupNode(SharedState& shared, std::size_t own_group, std::size_t first_next)
      : MessageSender(own_group), shared_(&shared), first_next_(first_next) {}

  int svc_init() override {
    shared_->network->input().pin(group);
    shared_->started.increment();
    return 0;
  }

  void* svc(void* task) override {
    if (auto* message = static_cast<NodeMessage*>(task)) {
      message->to->accept(*message, *this);
      return this->GO_ON;
    }
    await(shared_->started, WaitPolicy::block,
          [&](std::uint32_t count) { return count == shared_->network->groups().size(); });
    shared_->network->read_all(*this, shared_->not_full_by_source[group]);
    return this->EOS;
  }

 private:
  void post([[maybe_unused]] std::size_t to, [[maybe_unused]] NodeMessage& message) override {
    if constexpr (std::same_as<Base, ff::ff_monode>)
      this->ff_send_out_to(&message, static_cast<int>(to - first_next_));
  }

  SharedState* shared_;
  std::size_t first_next_;
};

class Layers {
 public:
  explicit Layers(Network& network)
      : shared_{.network = &network,
                .started = {},
                .not_full_by_source = std::deque<Notifier>(network.sources())},
        blocking_(network.input().settings().wait == WaitPolicy::block) {
    network.contexts().on_capacity = [this](std::size_t /*refused*/) {
      for (Notifier& not_full : shared_.not_full_by_source) not_full.notify();
    };
  }
  Layers(const Layers&) = delete;
  Layers& operator=(const Layers&) = delete;
  ~Layers() {
    while (!owned_.empty()) owned_.pop_back();  // A container is destroyed before its nodes.
  }

  void run() {
    const std::vector<NodeGroup>& groups = shared_.network->groups();
    ff::ff_pipeline* rest =
        &pipeline_of(make<GroupNode<ff::ff_minode>>(shared_, groups.size() - 1, 0U));
    for (std::size_t end = groups.size() - 1; end != 0;) {
      std::size_t first = end - 1;
      while (first != 0 && groups[first - 1].layer == groups[first].layer) --first;
      std::vector<ff::ff_node*> layer;
      for (std::size_t group = first; group < end; ++group) {
        ff::ff_node* node = &make<GroupNode<ff::ff_monode>>(shared_, group, end);
        if (first != 0) node = &make<CombinedNode>(&make<Gather>(), node);
        layer.push_back(&pipeline_of(*node));
      }
      auto& sets = make<ff::ff_a2a>();
      sets.add_firstset(layer);
      sets.add_secondset(std::vector<ff::ff_node*>{rest});
      rest = &pipeline_of(sets);
      end = first;
    }
    if (rest->run_and_wait_end() < 0)
      shared_.network->input().fail("FastFlow could not run the graph");
  }

 private:
  template <class T, class... Arguments>
  T& make(Arguments&&... arguments) {
    return static_cast<T&>(
        *owned_.emplace_back(std::make_unique<T>(std::forward<Arguments>(arguments)...)));
  }

  template <class Stage>
  ff::ff_pipeline& pipeline_of(Stage& stage) {
    auto& pipeline = make<ff::ff_pipeline>();
    pipeline.add_stage(&stage);
    pipeline.blocking_mode(blocking_);
    return pipeline;
  }

  SharedState shared_;
  bool blocking_;
  std::vector<std::unique_ptr<ff::ff_node>> owned_;
};

void run_on_fastflow(Network& network) { Layers(network).run(); }

}  // namespace
}  // namespace spb::ppis::windows

SPB_PPI(ppi) { spb::ppis::windows::declare_patterns(ppi, spb::ppis::windows::run_on_fastflow); }
