// Chooses the work that an evaluator takes next, by StreamBox's sections 6 and 7.1. The dispatcher
// takes no lock.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <tuple>
#include <vector>

#include "engines/epochs/containers.hpp"

namespace spb::ppis::epochs {

struct Policy {
  bool priority = true;
  bool in_order = false;  // Hold each epoch until it is complete, and all earlier epochs are done.
};

struct Job {
  enum class Kind : std::uint8_t { none, ingress, bundle, watermark, task };

  Kind kind = Kind::none;
  std::size_t stage = 0;
  Container* container = nullptr;
  WorkItem work_item;
  Time watermark = 0;
  std::size_t task = 0;
};

class Dispatcher {
 public:
  struct Counts {
    std::uint64_t bundles = 0;
    std::uint64_t remote_bundles = 0;
  };

  /// The stage `serial` gets one bundle for each slice, and takes the bundles one at a time, in
  /// order.
  Dispatcher(Containers& containers, Policy policy,
             std::optional<std::size_t> serial = std::nullopt)
      : containers_(&containers),
        stages_(containers.stages()),
        policy_(policy),
        serial_(serial),
        tasks_(stages_.size()) {}

  /// Sets the time of the next output, which the paper calls the externalization moment. Epochs
  /// that began before that time come first.
  void expect_output_at(Time moment) noexcept { moment_ = moment; }
  [[nodiscard]] const Counts& counts() const noexcept { return counts_; }

  Job take(EvaluatorPosition& position, bool may_ingest) {
    if (!policy_.priority) return take_in_turn(position, may_ingest);
    for (std::size_t stage = stages_.size(); stage-- > 0;) {
      if (has_closing(stage)) return take_closing(stage);
    }
    Container* best = nullptr;
    for (std::size_t stage = stages_.size(); stage-- > 0;) {
      Container* oldest = oldest_with_bundle(stage);
      if (oldest != nullptr && (best == nullptr || priority_key(*oldest) < priority_key(*best)))
        best = oldest;
    }
    if (best != nullptr) return take_bundle(*best, position);
    return {.kind = may_ingest ? Job::Kind::ingress : Job::Kind::none, .work_item = {}};
  }

  /// Returns whether take() would give any job other than reading the stream.
  [[nodiscard]] bool has_work() {
    for (std::size_t stage = 0; stage < stages_.size(); ++stage) {
      if (has_closing(stage) || oldest_with_bundle(stage) != nullptr) return true;
    }
    return false;
  }

  [[nodiscard]] bool is_closing() const noexcept {
    return std::ranges::any_of(stages_, [](const Stage& each) { return each.ready != nullptr; });
  }

  void finish_bundle(const Job& job) {
    if (job.stage == serial_) serial_busy_ = false;
    containers_->consume(*job.container);
  }
  void finish_watermark(const Job& job, const Transform::Closing& closing) {
    tasks_[job.stage] = {.closing = closing, .taken = 0, .left = closing.tasks + 1};
    finish_task(job);
  }
  void finish_task(const Job& job) {
    Tasks& tasks = tasks_[job.stage];
    if (--tasks.left != 0) return;
    if (job.stage == serial_) serial_busy_ = false;
    if (tasks.closing.partial) {
      containers_->finish_step(stages_[job.stage], tasks.closing.watermark);
    } else {
      containers_->finish_watermark(stages_[job.stage], tasks.closing.watermark);
    }
  }

 private:
  static constexpr std::ptrdiff_t kMostLookedAt = 64;

  struct Tasks {
    Transform::Closing closing{.watermark = 0};
    std::size_t taken = 0;
    std::size_t left = 0;
  };

  /// A lesser key is served sooner. Epochs that the next output needs come first, oldest first.
  /// Among the rest, the transform with the most containers is the bottleneck, and comes first.
  [[nodiscard]] std::tuple<bool, std::int64_t> priority_key(
      const Container& container) const noexcept {
    if (container.start < moment_) return {false, static_cast<std::int64_t>(container.first_item)};
    return {true, -std::ssize(stages_[container.stage].containers)};
  }

  Job take_in_turn(EvaluatorPosition& position, bool may_ingest) {
    for (std::size_t left = stages_.size() + 1; left != 0;
         --left, position.stage = (position.stage + 1) % (stages_.size() + 1)) {
      if (position.stage == stages_.size()) {
        if (may_ingest) return {.kind = Job::Kind::ingress, .work_item = {}};
      } else if (Container* container = oldest_with_bundle(position.stage)) {
        return take_bundle(*container, position);
      } else if (has_closing(position.stage)) {
        return take_closing(position.stage);
      }
    }
    return {};
  }

  [[nodiscard]] bool has_closing(std::size_t stage) const noexcept {
    const Container* ready = stages_[stage].ready;
    if (ready == nullptr) return false;
    if (ready->state != Container::State::assigned)
      return tasks_[stage].taken < tasks_[stage].closing.tasks;
    // One step's results may be on their way to the sink while the next step's are made.
    if (ready->resumes) return containers_->ended_below(stage) <= 1;
    return stage != serial_ || !serial_busy_;
  }

  Job take_closing(std::size_t index) {
    Stage& stage = stages_[index];
    Job job{.kind = Job::Kind::task,
            .stage = index,
            .container = stage.ready,
            .work_item = {},
            .watermark = stage.joint};
    if (stage.ready->state == Container::State::assigned) {
      job.kind = Job::Kind::watermark;
      job.watermark = Containers::retrieve(stage);
      serial_busy_ = serial_busy_ || index == serial_;
    } else {
      job.task = tasks_[index].taken++;
    }
    return job;
  }

  /// Finds the serial stage's next bundle, and returns its NUMA node and its index in that node's
  /// queue.
  [[nodiscard]] std::optional<std::pair<std::size_t, std::size_t>> find_next(
      const Container& container) const {
    for (std::size_t node = 0; node < container.unclaimed.size(); ++node) {
      const auto& work_items = container.unclaimed[node];
      const auto found = std::ranges::find(work_items, serial_next_, &WorkItem::sequence);
      if (found != work_items.end())
        return std::pair(node, static_cast<std::size_t>(found - work_items.begin()));
    }
    return std::nullopt;
  }

  Container* oldest_with_bundle(std::size_t index) {
    Stage& stage = stages_[index];
    if (stage.waiting == 0 || (index == serial_ && serial_busy_)) return nullptr;
    for (Container& container : stage.containers) {
      const auto& ordered = stage.inputs[container.input].ordered;
      if (container.waiting == 0 ||
          (policy_.in_order && (ordered.empty() || ordered.front() != &container)))
        continue;
      if (index != serial_ || find_next(container)) return &container;
    }
    return nullptr;
  }

  /// Takes a bundle from the evaluator's own NUMA node if there is one. The evaluator takes the
  /// oldest of the bundles that it made itself, which are likely in its cache, and else the oldest
  /// of all.
  Job take_bundle(Container& container, const EvaluatorPosition& position) {
    const std::size_t own_node = position.node;
    std::size_t node = own_node;
    while (container.unclaimed[node].empty()) node = (node + 1) % container.unclaimed.size();
    const std::deque<WorkItem>& work_items = container.unclaimed[node];
    const auto first = work_items.begin();
    const auto last = first + std::min(std::ssize(work_items), kMostLookedAt);
    const auto own = std::ranges::find(first, last, position.evaluator, &WorkItem::maker);
    auto place = static_cast<std::size_t>(own != last && !serial_ ? own - first : 0);
    if (const auto next = container.stage == serial_ ? find_next(container) : std::nullopt) {
      std::tie(node, place) = *next;
      ++serial_next_;
      serial_busy_ = true;
    }
    ++counts_.bundles;
    counts_.remote_bundles += node != own_node ? 1 : 0;
    return {.kind = Job::Kind::bundle,
            .stage = container.stage,
            .container = &container,
            .work_item = containers_->claim(container, node, place)};
  }

  Containers* containers_;
  std::span<Stage> stages_;
  Policy policy_;
  std::optional<std::size_t> serial_;
  std::uint64_t serial_next_ = 0;
  bool serial_busy_ = false;
  Time moment_ = kEndOfTime;
  std::vector<Tasks> tasks_;  // There is one entry for each stage.
  Counts counts_;
};

}  // namespace spb::ppis::epochs
