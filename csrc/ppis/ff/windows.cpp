// The window patterns on FastFlow 3, with a node for each host. As in WindFlow, each layer is the
// first set of an all-to-all, whose second set is a pipeline of the all-to-all after it.
#define NO_DEFAULT_MAPPING
#define MAX_NUM_THREADS 4608

#include <deque>
#include <ff/ff.hpp>
#include <memory>
#include <vector>

#include "engines/channels/waiting.hpp"
#include "engines/windows/network.hpp"
#include "ppis/ff/joined.hpp"

namespace spb::detail::windows {
namespace {

/// What the nodes of one graph share.
struct Crew {
  Network* network;
  WaitWord started;
  std::deque<Doorbell> rooms;  // by source
};

/// `Base` has several outputs, or is the sink.
template <class Base>
class HostNode final : public Base, Outbox {  // NOLINT(misc-multiple-inheritance)
 public:
  HostNode(Crew& crew, std::size_t own_host, std::size_t first_next)
      : Outbox(own_host), crew_(&crew), first_next_(first_next) {}

  int svc_init() override {
    crew_->network->input().pin(host);
    crew_->started.increment();
    return 0;
  }

  void* svc(void* task) override {
    if (auto* letter = static_cast<Letter*>(task)) {
      letter->to->accept(*letter, *this);
      return this->GO_ON;
    }
    await(crew_->started, WaitPolicy::block,
          [&](std::uint32_t count) { return count == crew_->network->hosts().size(); });
    crew_->network->read_all(*this, crew_->rooms[host]);
    return this->EOS;
  }

 private:
  void post([[maybe_unused]] std::size_t to, [[maybe_unused]] Letter& letter) override {
    if constexpr (std::same_as<Base, ff::ff_monode>)
      this->ff_send_out_to(&letter, static_cast<int>(to - first_next_));
  }

  Crew* crew_;
  std::size_t first_next_;
};

class Layers {
 public:
  explicit Layers(Network& network)
      : crew_{.network = &network, .started = {}, .rooms = std::deque<Doorbell>(network.sources())},
        blocking_(network.input().settings().wait == WaitPolicy::block) {
    network.rounds().on_room = [this](std::size_t /*refused*/) {
      for (Doorbell& room : crew_.rooms) room.ring();
    };
  }
  Layers(const Layers&) = delete;
  Layers& operator=(const Layers&) = delete;
  ~Layers() {
    while (!owned_.empty()) owned_.pop_back();  // a container before its nodes
  }

  void run() {
    const std::vector<Host>& hosts = crew_.network->hosts();
    ff::ff_pipeline* rest =
        &pipeline_of(make<HostNode<ff::ff_minode>>(crew_, hosts.size() - 1, 0U));
    for (std::size_t end = hosts.size() - 1; end != 0;) {
      std::size_t first = end - 1;
      while (first != 0 && hosts[first - 1].layer == hosts[first].layer) --first;
      std::vector<ff::ff_node*> layer;
      for (std::size_t host = first; host < end; ++host) {
        ff::ff_node* node = &make<HostNode<ff::ff_monode>>(crew_, host, end);
        if (first != 0) node = &make<Joined>(&make<Gather>(), node);
        layer.push_back(&pipeline_of(*node));
      }
      auto& sets = make<ff::ff_a2a>();
      sets.add_firstset(layer);
      sets.add_secondset(std::vector<ff::ff_node*>{rest});
      rest = &pipeline_of(sets);
      end = first;
    }
    if (rest->run_and_wait_end() < 0)
      crew_.network->input().fail("FastFlow could not run the graph");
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

  Crew crew_;
  bool blocking_;
  std::vector<std::unique_ptr<ff::ff_node>> owned_;
};

void run_on_fastflow(Network& network) { Layers(network).run(); }

}  // namespace
}  // namespace spb::detail::windows

SPB_PPI(ppi) { spb::detail::windows::declare_patterns(ppi, spb::detail::windows::run_on_fastflow); }
