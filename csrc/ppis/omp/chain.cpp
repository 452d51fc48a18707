// OpenMP tasks. One thread reads batches, and makes a task for each node on a batch's way. `depend`
// clauses do the rest. The clause on the batch chains the batch's tasks. The clause on the node
// keeps a replica to one task at a time, in the order in which the tasks were made.
//
// A keyed operator has a task for each part that has items in the batch. Those parts are known only
// once the earlier operators have run, and `depend` orders only the tasks of one parent. So a keyed
// operator that is not the first has a router: a thread that makes the tasks from there on.
#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "engines/channels/credits.hpp"
#include "ppis/common/lane_picker.hpp"
#include "ppis/common/layout.hpp"

namespace spb::ppis {
namespace {

/// Carries batches to a router. One task at a time pushes, and a null batch ends the stream.
class RouterQueue {
 public:
  /// The queue never holds more than `batches`, so a push does not wait.
  RouterQueue(std::size_t batches, WaitPolicy policy) : filled_(0, policy), ring_(batches + 1) {}

  void push(Batch* batch) noexcept {
    ring_[pushed_++ % ring_.size()] = batch;
    filled_.release();
  }
  Batch* pop() noexcept {
    filled_.acquire();
    return ring_[popped_++ % ring_.size()];
  }

 private:
  Credits filled_;
  std::vector<Batch*> ring_;
  std::size_t pushed_ = 0;
  std::size_t popped_ = 0;
};

class TaskMaker {
 public:
  TaskMaker(Stream& stream, const Layout& layout)
      : window_(layout.window(queue(stream)), stream.settings().wait),
        admission_(admission_limit(layout, queue(stream)), stream.settings().wait),
        stream_(&stream),
        layout_(&layout) {
    pickers_.reserve(layout.sections.size());
    for (const Section& section : layout.sections) pickers_.emplace_back(section.lanes.size());
    for (std::size_t index = 1; index < layout.sections.size(); ++index) {
      if (layout.keyed_at(index) != nullptr)
        routers_.try_emplace(index, admission_limit(layout, queue(stream)), stream.settings().wait);
    }
  }

  [[nodiscard]] std::size_t routers() const noexcept { return routers_.size(); }

  /// Every thread of the team calls this. One becomes the source, and one each router.
  void run() {
#pragma omp single nowait
    make_tasks(0, [this] {
      window_.acquire();
      admission_.acquire();
      return stream_->next().get();
    });
    for (auto& router : routers_) {
#pragma omp single nowait
      make_tasks(router.first, [&router] { return router.second.pop(); });
    }
#pragma omp barrier
  }

 private:
  static std::size_t queue(const Stream& stream) { return stream.settings().queue.value_or(1); }

  /// Tasks have no queues to fill, so the source is held back by counting. Each node has space for
  /// one batch at work and `queue` waiting. A batch counts from the source until it has left the
  /// last node.
  static std::size_t admission_limit(const Layout& layout, std::size_t queue) {
    return std::min(std::max<std::size_t>(layout.nodes(), 1) * (queue + 1), layout.window(queue));
  }

  /// Makes the tasks of each batch that `next` gives, from section `first` to a router or the sink.
  void make_tasks(std::size_t first, auto next) {
    const auto later = routers_.upper_bound(first);
    RouterQueue* router = later != routers_.end() ? &later->second : nullptr;
    const std::size_t end = router != nullptr ? later->first : pickers_.size();
    while (Batch* batch = next()) {
      for (std::size_t index = first; index < end; ++index)
        layout_->keyed_at(index) != nullptr ? add_parts(batch, index) : add_lane(batch, index);
      router != nullptr ? add_push(batch, router) : add_sink(batch);
    }
    if (router == nullptr) return;
#pragma omp task firstprivate(router) depend(inout : router[0])
    router->push(nullptr);
  }

  static void add_push(Batch* batch, RouterQueue* router) {
#pragma omp task firstprivate(batch, router) depend(inout : batch[0], router[0])
    router->push(batch);
  }

  /// The parts have an `in` dependence on the batch, so they run at once, and before its next task.
  void add_parts(Batch* batch, std::size_t index) {
    const Section& section = layout_->sections[index];
    for (const std::uint32_t each : section.keyed->split(*batch)) {
      Part* const* part = &section.parts[each];
#pragma omp task firstprivate(batch, part, index) depend(in : batch[0]) depend(inout : part[0])
      if ((**part)(*batch) && index + 1 == pickers_.size()) admission_.release();
    }
  }

  void add_lane(Batch* batch, std::size_t index) {
    const std::size_t chosen = pickers_[index].pick();
    const Lane& lane = layout_->sections[index].lanes[chosen];
    for (const Node& each : lane) {
      const Node* node = &each;
      const bool leaves_lane = node == &lane.back();
#pragma omp task firstprivate(batch, node, index, chosen, leaves_lane) \
    depend(inout : batch[0], node[0])
      {
        (*node)(*batch);
        if (leaves_lane) pickers_[index].leave(chosen);
        if (leaves_lane && index + 1 == pickers_.size()) admission_.release();
      }
    }
  }

  void add_sink(Batch* batch) {
    // A dependence on any one address chains the sink's tasks, and nothing else uses the layout's
    // address.
    if (stream_->ordered()) {
      [[maybe_unused]] const Layout* const layout = layout_;  // GCC 11 takes no member here.
#pragma omp task firstprivate(batch) depend(inout : batch[0], layout[0])
      finish(batch);
    } else {
#pragma omp task firstprivate(batch) depend(inout : batch[0])
      finish(batch);
    }
  }

  void finish(Batch* batch) {
    stream_->finish(BatchHandle(batch));
    window_.release();
    if (pickers_.empty()) admission_.release();
  }

  Credits window_;
  Credits admission_;
  Stream* stream_;
  const Layout* layout_;
  std::vector<LanePicker> pickers_;
  std::map<std::size_t, RouterQueue> routers_;  // Each is under the index of its keyed section.
};

void run_on_openmp(Stream& stream, Pattern pattern) {
  const Layout layout = lay_out(stream, pattern);
  TaskMaker maker(stream, layout);
  // The source and the sink have a thread each.
  const std::size_t wanted = layout.nodes() + maker.routers() + 2;
  std::atomic<std::size_t> team{0};
#pragma omp parallel num_threads(static_cast<int>(wanted))
  {
    stream.pin(team++);
#pragma omp barrier
    if (team == wanted) {
      maker.run();
    } else {
#pragma omp single
      stream.fail("OpenMP gave " + std::to_string(team) + " of the " + std::to_string(wanted) +
                  " threads asked for. Unset OMP_THREAD_LIMIT and OMP_DYNAMIC.");
    }
  }
}

}  // namespace
}  // namespace spb::ppis

SPB_PPI(ppi) { spb::ppis::declare_patterns(ppi, spb::ppis::run_on_openmp); }
