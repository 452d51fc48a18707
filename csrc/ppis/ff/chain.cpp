// FastFlow 3, set up as in the SPBench paper: blocking, queues of 1, on-demand, no pinning.

// FastFlow's pinning is turned off here, because ordered farms ignore no_mapping(), and that
// pinning ignores the process's affinity mask.
#define NO_DEFAULT_MAPPING
#define MAX_NUM_THREADS 8704  // This allows kMaxNodes, plus each farm's emitter and collector.

#include <cstddef>
#include <cstdint>
#include <ff/ff.hpp>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "engines/channels/credits.hpp"
#include "engines/channels/places.hpp"
#include "ppis/common/lane_picker.hpp"
#include "ppis/common/layout.hpp"
#include "ppis/common/reorder.hpp"
#include "ppis/ff/combined_node.hpp"

namespace spb::ppis {
namespace {

/// What the nodes of one graph share.
struct SharedState {
  Credits window;
  threading::FutexCounter started;
  std::size_t size = 0;
  Stream* stream;
};

// An exception in svc() would abort the process. No node here throws, because the stream keeps the
// application's exceptions.
class PinnedNode : public ff::ff_node_t<Batch> {
 public:
  PinnedNode(SharedState& shared, std::size_t cpu) : shared_(&shared), cpu_(cpu) { ++shared.size; }
  int svc_init() override {
    shared_->stream->pin(cpu_);
    shared_->started.increment();
    return 0;
  }

 protected:
  SharedState* shared_;

 private:
  std::size_t cpu_;
};

/// A node that may be the emitter of a farm by key.
class EmitterNode : public PinnedNode {
 public:
  using PinnedNode::PinnedNode;

  void route_by_key(const OperatorHandle& keyed, ff::ff_loadbalancer& balancer) {
    keyed_ = &keyed;
    balancer_ = &balancer;
  }

 protected:
  void emit(BatchHandle batch) {
    if (keyed_ == nullptr) {
      ff_send_out(batch.get());
      return;
    }
    for (const std::uint32_t part : keyed_->split(*batch))
      balancer_->ff_send_out_to(batch.get(), static_cast<int>(part));
  }

 private:
  const OperatorHandle* keyed_ = nullptr;
  ff::ff_loadbalancer* balancer_ = nullptr;
};

class SourceNode final : public EmitterNode {
 public:
  using EmitterNode::EmitterNode;

  Batch* svc(Batch* /*none*/) override {
    // FastFlow starts this thread first, and starting the others must not be measured.
    await(shared_->started, WaitPolicy::block,
          [&](std::uint32_t count) { return count == shared_->size; });
    Credits& window = shared_->window;
    for (window.acquire(); const BatchHandle batch = shared_->stream->next(); window.acquire()) {
      emit(batch);
    }
    return EOS;
  }
};

/// Shares out the batches among the workers of a farm that follows another with no thread between.
/// FastFlow's own scheduling asks only whether the sender's queue to a worker is full. All senders
/// would then choose the same few workers, and fill every queue that leads to them.
class AllToAllScheduler {
 public:
  AllToAllScheduler(std::size_t workers, const Settings& settings)
      : picker_(workers), places_(workers, settings.queue.value_or(1)), policy_(settings.wait) {}

  /// Waits until the farm has a place, and returns its least loaded worker.
  std::size_t pick_after(std::size_t last) noexcept {
    places_.take(policy_);
    return picker_.pick_after(last);
  }
  void leave(std::size_t worker) noexcept {
    picker_.leave(worker);
    places_.give_back();
  }

 private:
  LanePicker picker_;
  Places places_;
  WaitPolicy policy_;
};

class WorkerNode final : public PinnedNode {
 public:
  /// If `scheduler` chooses among the farm's workers, this one is its lane `lane`.
  WorkerNode(SharedState& shared, std::size_t cpu, const Node& node,
             AllToAllScheduler* scheduler = nullptr, std::size_t lane = 0)
      : PinnedNode(shared, cpu), node_(&node), scheduler_(scheduler), lane_(lane) {}

  Batch* svc(Batch* batch) override {
    (*node_)(*batch);
    if (scheduler_ != nullptr) scheduler_->leave(lane_);
    return batch;
  }

 private:
  const Node* node_;
  AllToAllScheduler* scheduler_;
  std::size_t lane_;
};

/// A worker of a farm by key. Of a batch's parts, the one that ends last passes the batch on.
class PartNode final : public PinnedNode {
 public:
  PartNode(SharedState& shared, std::size_t cpu, Part& part)
      : PinnedNode(shared, cpu), part_(&part) {}

  Batch* svc(Batch* batch) override { return (*part_)(*batch) ? batch : GO_ON; }

 private:
  Part* part_;
};

/// Sends a batch to each worker of an all-to-all's second set that has a part of the batch.
class KeyedScatter final : public ff::ff_monode {
 public:
  explicit KeyedScatter(const OperatorHandle& keyed) : keyed_(&keyed) {}

  void* svc(void* task) override {
    for (const std::uint32_t part : keyed_->split(*static_cast<Batch*>(task)))
      ff_send_out_to(task, static_cast<int>(part));
    return GO_ON;
  }

 private:
  const OperatorHandle* keyed_;
};

class ScheduledScatter final : public ff::ff_monode {
 public:
  ScheduledScatter(AllToAllScheduler& scheduler, std::size_t lane)
      : scheduler_(&scheduler), last_(lane) {}

  void* svc(void* task) override {
    last_ = scheduler_->pick_after(last_);
    ff_send_out_to(task, static_cast<int>(last_));
    return GO_ON;
  }

 private:
  AllToAllScheduler* scheduler_;
  std::size_t last_;
};

class SerialNode final : public PinnedNode {
 public:
  SerialNode(SharedState& shared, std::size_t cpu, const Section& section)
      : PinnedNode(shared, cpu),
        node_(&section.lanes.front().front()),
        reorder_(section.in_order) {}

  Batch* svc(Batch* arrived) override {
    reorder_.push(BatchHandle(arrived), [&](BatchHandle batch) {
      (*node_)(*batch);
      ff_send_out(batch.get());
    });
    return GO_ON;
  }

 private:
  const Node* node_;
  Reorder reorder_;
};

class SinkNode final : public PinnedNode {
 public:
  SinkNode(SharedState& shared, std::size_t cpu)
      : PinnedNode(shared, cpu), reorder_(shared.stream->ordered()) {}

  Batch* svc(Batch* arrived) override {
    reorder_.push(BatchHandle(arrived), [&](BatchHandle batch) {
      shared_->stream->finish(batch);
      shared_->window.release_lazily();
    });
    return GO_ON;
  }

 private:
  Reorder reorder_;
};

/// The emitter of a farm that follows another farm. It is also the earlier farm's collector.
class RelayNode final : public PinnedNode {
 public:
  using PinnedNode::PinnedNode;
  Batch* svc(Batch* batch) override { return batch; }
};

/// Restores stream order before a farm by key, because batches must be split in that order.
class RouterNode final : public EmitterNode {
 public:
  using EmitterNode::EmitterNode;

  Batch* svc(Batch* arrived) override {
    reorder_.push(BatchHandle(arrived), [&](BatchHandle batch) { emit(batch); });
    return GO_ON;
  }

 private:
  Reorder reorder_{true};
};

class FastFlowGraph {
 public:
  FastFlowGraph(Stream& stream, Pattern pattern)
      : layout_(lay_out(stream, pattern)),
        queue_(static_cast<int>(stream.settings().queue.value_or(1))),
        blocking_(stream.settings().wait == WaitPolicy::block),
        in_flight_(layout_.window(static_cast<std::size_t>(queue_))),
        next_cpu_(layout_.nodes() + 2),
        shared_{.window = Credits(in_flight_, stream.settings().wait),
                .started = {},
                .stream = &stream} {
    // FastFlow fills every cell of its queues when it makes them.
    constexpr std::size_t kMaxCells = std::size_t{1} << 23U;
    if (layout_.nodes() * static_cast<std::size_t>(queue_) > kMaxCells) {
      throw InputError("-queue times the workers is above " + std::to_string(kMaxCells) +
                       ". Use a shorter -queue.");
    }
  }

  FastFlowGraph(const FastFlowGraph&) = delete;
  FastFlowGraph& operator=(const FastFlowGraph&) = delete;
  ~FastFlowGraph() {
    // Destruction is in the order of making, so a container goes before its nodes.
    for (auto& node : owned_) node = nullptr;
  }

  /// As in the SPBench paper, the source is the first farm's emitter, and the sink is the last
  /// farm's collector.
  void run_farms(Pattern pattern) {
    ff::ff_pipeline& pipeline = make_pipeline();
    EmitterNode* emitter = &make<SourceNode>(shared_, source_cpu());
    for (const Section& section : layout_.sections) {
      if (section.is_farm()) {
        ff::ff_farm& farm = make_farm(section);
        if (section.keyed != nullptr) {
          if (emitter == nullptr) emitter = &make<RouterNode>(shared_, next_cpu_++);
          emitter->route_by_key(*section.keyed, *farm.getlb());
        }
        farm.add_emitter(emitter != nullptr ? static_cast<ff::ff_node*>(emitter)
                                            : &make<RelayNode>(shared_, next_cpu_++));
        pipeline.add_stage(&farm);
        emitter = nullptr;
        open_farm_ = &farm;
        open_farm_is_keyed_ = section.keyed != nullptr;
      } else {
        if (emitter != nullptr) pipeline.add_stage(std::exchange(emitter, nullptr));
        add_single(pipeline, make<SerialNode>(shared_, worker_cpu_++, section),
                   pattern == Pattern::farm);
      }
    }
    if (emitter != nullptr) pipeline.add_stage(emitter);
    add_single(pipeline, make<SinkNode>(shared_, sink_cpu()),
               pattern == Pattern::farm && shared_.stream->ordered());
    run(pipeline);
  }

  /// Each worker sends straight to the workers of the next operator, with no thread in between. The
  /// second set of each all-to-all is one pipeline, which holds the next all-to-all.
  void run_all_to_all() {
    ff::ff_pipeline& top = make_pipeline();
    ff::ff_pipeline* holder = &top;
    std::vector<std::vector<ff::ff_node*>> sets{
        {&join(make<SourceNode>(shared_, source_cpu()), false, scatter_by_key(0))}};
    for (std::size_t index = 0; index < layout_.sections.size(); ++index) {
      if (layout_.keyed_at(index) != nullptr && layout_.follows_farm(index))
        sets.push_back(
            {&join(make<RouterNode>(shared_, next_cpu_++), true, scatter_by_key(index))});
      sets.push_back(make_set(index));
    }
    for (const std::vector<ff::ff_node*>& set : sets) {
      auto& stage = make<ff::ff_a2a>(false, queue_, queue_, true);
      holder->add_stage(&stage);
      stage.add_firstset(set, queue_);
      if (&set == &sets.back()) {
        stage.add_secondset(std::vector{&make<SinkNode>(shared_, sink_cpu())});
      } else {
        holder = &make_pipeline();
        stage.add_secondset(std::vector{holder});
      }
    }
    run(top);
  }

 private:
  // The workers get the first CPUs, then the sink and the source, and last any relays and routers.
  [[nodiscard]] std::size_t sink_cpu() const { return layout_.nodes(); }
  [[nodiscard]] std::size_t source_cpu() const { return layout_.nodes() + 1; }

  void run(ff::ff_pipeline& top) const {
    if (top.run_and_wait_end() < 0) shared_.stream->fail("FastFlow could not start its threads");
  }

  template <class T, class... Args>
  T& make(Args&&... args) {
    return static_cast<T&>(*owned_.emplace_back(std::make_unique<T>(std::forward<Args>(args)...)));
  }

  ff::ff_node& join(ff::ff_node& node, bool gathers, ff::ff_node* scatter = nullptr) {
    ff::ff_node* first = gathers ? &make<CombinedNode>(&make<Gather>(), &node) : &node;
    return make<CombinedNode>(first, scatter != nullptr ? scatter : &make<Scatter>());
  }

  /// Returns what sends to the workers of this section by key, or null if it divides no keys.
  ff::ff_node* scatter_by_key(std::size_t index) {
    const OperatorHandle* keyed = layout_.keyed_at(index);
    return keyed != nullptr ? &make<KeyedScatter>(*keyed) : nullptr;
  }

  ff::ff_node& make_worker(const Section& section, std::size_t lane,
                           AllToAllScheduler* scheduler = nullptr) {
    if (section.keyed != nullptr)
      return make<PartNode>(shared_, worker_cpu_++, *section.parts[lane]);
    return make<WorkerNode>(shared_, worker_cpu_++, section.lanes[lane].front(), scheduler, lane);
  }

  /// Returns what chooses among the workers of this section, if it is a farm that follows a farm.
  AllToAllScheduler* scheduler_of(std::size_t index) {
    const std::vector<Section>& sections = layout_.sections;
    if (index == sections.size() || sections[index].lanes.size() == 1 ||
        sections[index].keyed != nullptr || !layout_.follows_farm(index))
      return nullptr;
    return &schedulers_.try_emplace(index, sections[index].lanes.size(), shared_.stream->settings())
                .first->second;
  }

  std::vector<ff::ff_node*> make_set(std::size_t index) {
    const Section& section = layout_.sections[index];
    if (!section.is_farm()) {
      auto& node = make<SerialNode>(shared_, worker_cpu_++, section);
      return {&join(node, true, scatter_by_key(index + 1))};
    }
    AllToAllScheduler* next = scheduler_of(index + 1);
    std::vector<ff::ff_node*> set;
    set.reserve(section.lanes.size());
    for (std::size_t lane = 0; lane < section.lanes.size(); ++lane) {
      ff::ff_node& worker = make_worker(section, lane, scheduler_of(index));
      set.push_back(
          &join(worker, true, next != nullptr ? &make<ScheduledScatter>(*next, lane) : nullptr));
    }
    return set;
  }

  ff::ff_pipeline& make_pipeline() {
    auto& pipeline = make<ff::ff_pipeline>();
    pipeline.setXNodeInputQueueLength(queue_, true);
    pipeline.setXNodeOutputQueueLength(queue_, true);
    pipeline.blocking_mode(blocking_);
    return pipeline;
  }

  ff::ff_farm& make_farm(const Section& section) {
    auto& farm = make<ff::ff_farm>(false, queue_, queue_, false, section.lanes.size() + 1);
    std::vector<ff::ff_node*> workers;
    for (const Lane& lane : section.lanes) {
      if (lane.size() == 1) {
        workers.push_back(&make_worker(section, workers.size()));
        continue;
      }
      ff::ff_pipeline& inner = make_pipeline();
      for (const Node& node : lane)
        inner.add_stage(&make<WorkerNode>(shared_, worker_cpu_++, node));
      workers.push_back(&inner);
    }
    farm.add_workers(workers);
    farm.set_scheduling_ondemand(queue_);
    farm.setInputQueueLength(queue_, true);
    farm.setOutputQueueLength(queue_, true);
    farm.blocking_mode(blocking_);
    return farm;
  }

  /// Adds a node that is not replicated. FastFlow's ordered farm takes only plain workers, and
  /// needs a collector of its own, so only the `farm` pattern uses it. In the other patterns, the
  /// node that needs order restores it. So it does after a farm by key, whose workers do not return
  /// every batch.
  void add_single(ff::ff_pipeline& pipeline, ff::ff_node& node, bool ordered_farm) {
    if (open_farm_ == nullptr) {
      pipeline.add_stage(&node);
      return;
    }
    open_farm_->add_collector(&node);
    // An ordered farm loses every item if its reorder buffer overflows, so the buffer holds all
    // that can be in flight.
    if (ordered_farm && !open_farm_is_keyed_) open_farm_->set_ordered(in_flight_);
    open_farm_ = nullptr;
  }

  Layout layout_;
  int queue_;
  bool blocking_;
  std::size_t in_flight_;
  std::size_t worker_cpu_ = 0;
  std::size_t next_cpu_;
  ff::ff_farm* open_farm_ = nullptr;  // The last stage so far, if that is a farm with no collector.
  bool open_farm_is_keyed_ = false;
  std::map<std::size_t, AllToAllScheduler> schedulers_;  // Each is under the index of its section.
  std::vector<std::unique_ptr<ff::ff_node>> owned_;
  SharedState shared_;
};

void run_on_fastflow(Stream& stream, Pattern pattern) {
  FastFlowGraph(stream, pattern).run_farms(pattern);
}
void run_all_to_all(Stream& stream) { FastFlowGraph(stream, Pattern::pipe_farm).run_all_to_all(); }

}  // namespace
}  // namespace spb::ppis

SPB_PPI(ppi) {
  spb::ppis::declare_patterns(ppi, spb::ppis::run_on_fastflow);
  ppi.chain("a2a_pipe-farm", spb::ppis::run_all_to_all);
}
