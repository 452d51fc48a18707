// The cascading containers of StreamBox's section 5. They take no lock, and call no transform.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <list>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "spbench/query_kernels.hpp"

namespace spb::ppis::epochs {

/// Counts the work that derives from one batch. The batch is retired when the count reaches 0.
struct BatchReference {
  BatchHandle batch;
  std::size_t references = 0;
};

/// A bundle in a container. In an input stage, the item holds a slice of a batch and no bundle.
struct WorkItem {
  Bundle bundle;
  BatchSlice slice;
  BatchReference* batch_ref = nullptr;
  std::uint64_t sequence = 0;  // The position of the original slice among all slices.
  std::size_t maker = 0;       // The bundle is likely in this evaluator's cache.
};

/// An evaluator's number, the NUMA node that it is on, and the stage that it is working at.
struct EvaluatorPosition {
  std::size_t evaluator = 0;
  std::size_t node = 0;
  // Without priority, the evaluator drains this stage. The ingress follows the last stage.
  std::size_t stage = 0;
};

/// One epoch at one input of one transform.
struct Container {
  enum class State : std::uint8_t { open, assigned, retrieved, consumed, cancelled };

  State state = State::open;
  bool resumes = false;  // Some of the windows that its watermark closes have been flushed.
  std::size_t stage = 0;
  std::size_t input = 0;
  // The stream position of the epoch's first item, which serves as its age.
  std::uint64_t first_item = 0;
  std::uint64_t end_item = 0;
  Time start = kStartOfTime;  // The watermark that came before this epoch at the ingress.
  Time watermark = kStartOfTime;
  std::vector<std::deque<WorkItem>> unclaimed;  // There is one queue for each NUMA node.
  std::size_t waiting = 0;                      // The number of items in all of `unclaimed`.
  std::size_t unconsumed = 0;  // This also counts the items that are being processed.
  // The downstream container for each output of the stage. They are made on demand.
  std::vector<Container*> down;
};

/// The containers of one transform. An open container has no place in an input's order yet, and
/// gets one together with its watermark. That lets a transform with two inputs feed the epochs of
/// both at once.
struct Stage {
  struct Input {
    std::deque<Container*> ordered;
    Time watermark = kStartOfTime;
  };
  struct Port {
    std::size_t stage;
    std::size_t input;
  };

  std::vector<Input> inputs;
  std::vector<Port> outputs;
  std::list<Container> containers;  // The containers are roughly in order of age.
  std::size_t waiting = 0;
  // The container whose watermark is ready to be retrieved, or has just been.
  Container* ready = nullptr;
  Time joint = kStartOfTime;  // The last joint watermark that was retrieved.
  Time passed = kStartOfTime;
};

class Containers {
 public:
  struct Counts {
    std::uint64_t made = 0;
    std::uint64_t cancelled = 0;
  };

  Containers(std::span<const PipelineStep> steps, std::size_t nodes)
      : stages_(steps.size()), nodes_(nodes) {
    for (std::size_t step = 0; step < steps.size(); ++step) {
      const std::vector<std::size_t>& from = steps[step].from;
      stages_[step].inputs.resize(std::max<std::size_t>(from.size(), 1));
      for (std::size_t input = 0; input < from.size(); ++input)
        stages_[from[input]].outputs.push_back({.stage = step, .input = input});
    }
  }

  [[nodiscard]] std::span<Stage> stages() noexcept { return stages_; }
  [[nodiscard]] const Counts& counts() const noexcept { return counts_; }
  [[nodiscard]] bool empty() const noexcept { return alive_ == 0; }
  /// Returns the number of bundles that no evaluator has claimed.
  [[nodiscard]] std::size_t waiting() const noexcept { return waiting_; }

  Container& open(Stage::Port port, std::uint64_t first_item, Time start) {
    std::list<Container>& own = stages_[port.stage].containers;
    if (spare_.empty()) spare_.emplace_back();
    own.splice(own.end(), spare_, spare_.begin());
    Container& added = own.back();
    added.state = Container::State::open;
    added.resumes = false;
    added.end_item = 0;
    added.watermark = kStartOfTime;
    added.down.clear();
    added.stage = port.stage;
    added.input = port.input;
    added.first_item = first_item;
    added.start = start;
    added.unclaimed.resize(nodes_);
    ++counts_.made;
    ++alive_;
    return added;
  }

  void deposit(Container& container, WorkItem work_item, std::size_t node) {
    if (work_item.batch_ref != nullptr) ++work_item.batch_ref->references;
    container.unclaimed[node].push_back(std::move(work_item));
    ++container.waiting;
    ++container.unconsumed;
    ++stages_[container.stage].waiting;
    ++waiting_;
  }

  /// Deposits what a transform made of one epoch in the same epoch's downstream containers. This is
  /// the paper's first invariant.
  void pass_down(Container& from, WorkItem work_item, std::size_t node) {
    const std::span<Container*> all = downstream(from);
    if (all.empty()) return;
    for (Container* next : all.first(all.size() - 1)) deposit(*next, work_item, node);
    deposit(*all.back(), std::move(work_item), node);
  }

  WorkItem claim(Container& container, std::size_t node, std::size_t place) {
    std::deque<WorkItem>& work_items = container.unclaimed[node];
    WorkItem work_item = std::move(work_items[place]);
    work_items.erase(work_items.begin() + static_cast<std::ptrdiff_t>(place));
    --container.waiting;
    --stages_[container.stage].waiting;
    --waiting_;
    return work_item;
  }

  /// Call this when a claimed bundle has been processed, and its output has been passed down.
  void consume(Container& container) {
    if (--container.unconsumed == 0 && container.state != Container::State::open)
      advance_watermarks(container.stage);
  }

  /// The ingress calls this to end an epoch with its watermark.
  void assign(Container& container, Time watermark, std::uint64_t end_item) {
    container.end_item = end_item;
    seal(container, Container::State::assigned, watermark);
    advance_watermarks(container.stage);
  }

  /// Retrieves the joint watermark of a stage that is ready.
  static Time retrieve(Stage& stage) noexcept {
    stage.ready->state = Container::State::retrieved;
    return stage.joint;
  }

  /// Call this when the transform has flushed all that the retrieved watermark closed. `watermark`
  /// is what the transform passes on.
  void finish_watermark(Stage& stage, Time watermark) {
    Container& container = *std::exchange(stage.ready, nullptr);
    container.state = Container::State::consumed;
    const std::size_t index = container.stage;
    const bool rises = watermark > stage.passed;
    stage.passed = std::max(stage.passed, watermark);
    destroy(container, rises ? Container::State::assigned : Container::State::cancelled);
    advance_watermarks(index);
  }

  /// Call this when the transform has flushed only the first of those windows. They become an epoch
  /// of their own downstream, and the same watermark can be retrieved again.
  void finish_step(Stage& stage, Time watermark) {
    Container& container = *stage.ready;
    container.state = Container::State::assigned;
    container.resumes = true;
    const bool rises = watermark > stage.passed;
    stage.passed = std::max(stage.passed, watermark);
    seal_downstream(container, rises ? Container::State::assigned : Container::State::cancelled);
    container.down.clear();
    advance_watermarks(container.stage);
  }

  /// Returns the number of ended epochs that the stage's outputs, and theirs, have yet to finish.
  // NOLINTNEXTLINE(misc-no-recursion): outputs are always later stages
  [[nodiscard]] std::size_t ended_below(std::size_t stage) const noexcept {
    std::size_t count = 0;
    for (const auto& [next, input] : stages_[stage].outputs)
      count += stages_[next].inputs[input].ordered.size() + ended_below(next);
    return count;
  }

 private:
  std::span<Container*> downstream(Container& from) {
    const std::vector<Stage::Port>& outputs = stages_[from.stage].outputs;
    while (from.down.size() < outputs.size())
      from.down.push_back(&open(outputs[from.down.size()], from.first_item, from.start));
    return from.down;
  }

  void seal(Container& container, Container::State state, Time watermark) {
    container.state = state;
    container.watermark = watermark;
    counts_.cancelled += state == Container::State::cancelled ? 1 : 0;
    stages_[container.stage].inputs[container.input].ordered.push_back(&container);
  }

  void seal_downstream(Container& container, Container::State state) {
    for (Container* next : downstream(container)) {
      next->end_item = container.end_item;
      seal(*next, state, stages_[container.stage].passed);
    }
  }

  /// The container must be the first in its input's order.
  void destroy(Container& container, Container::State for_downstream) {
    Stage& stage = stages_[container.stage];
    seal_downstream(container, for_downstream);
    stage.inputs[container.input].ordered.pop_front();
    spare_.splice(spare_.begin(), stage.containers,
                  std::ranges::find(stage.containers, &container,
                                    [](const Container& each) { return &each; }));
    --alive_;
  }

  /// Only the first container in an input's order gives up its watermark, and only when it has no
  /// bundle left. This is the paper's second invariant. A cancelled container merges into the next
  /// one, and so do its downstream containers.
  void advance_watermarks(std::size_t first) {
    for (Stage& stage : std::span(stages_).subspan(first)) {
      for (Stage::Input& input : stage.inputs) {
        while (stage.ready == nullptr && !input.ordered.empty() &&
               input.ordered.front()->unconsumed == 0) {
          Container& container = *input.ordered.front();
          if (container.state == Container::State::assigned) input.watermark = container.watermark;
          const Time joint =
              std::ranges::min_element(stage.inputs, {}, &Stage::Input::watermark)->watermark;
          if (std::exchange(stage.joint, joint) != joint) {
            stage.ready = &container;
          } else {
            destroy(container, Container::State::cancelled);
          }
        }
      }
    }
  }

  std::vector<Stage> stages_;
  std::list<Container> spare_;  // These are reused, so that an epoch allocates nothing.
  std::size_t nodes_;
  std::size_t alive_ = 0;
  std::size_t waiting_ = 0;
  Counts counts_;
};

}  // namespace spb::ppis::epochs
