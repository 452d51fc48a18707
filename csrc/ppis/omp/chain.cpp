// OpenMP tasks. One thread reads batches, and makes a task for each node on a batch's way. `depend`
// clauses do the rest. The clause on the batch chains the batch's tasks. The clause on the node
// keeps a replica to one task at a time, in the order in which the tasks were made.
#include <atomic>
#include <cstddef>
#include <string>
#include <vector>

#include "engines/channels/credits.hpp"
#include "ppis/common/lane_picker.hpp"
#include "ppis/common/layout.hpp"

namespace spb::ppis {
namespace {

class TaskMaker {
 public:
  TaskMaker(Stream& stream, const Layout& layout)
      : window_(layout.window(queue(stream)), stream.settings().wait),
        admission_(admission_limit(layout, queue(stream)), stream.settings().wait),
        stream_(&stream),
        layout_(&layout) {
    pickers_.reserve(layout.sections.size());
    for (const Section& section : layout.sections) pickers_.emplace_back(section.lanes.size());
  }

  void run() {
    for (;;) {
      window_.acquire();
      admission_.acquire();
      Batch* batch = stream_->next().get();
      if (batch == nullptr) return;
      for (std::size_t index = 0; index < pickers_.size(); ++index) add_section(batch, index);
      add_sink(batch);
    }
  }

 private:
  static std::size_t queue(const Stream& stream) { return stream.settings().queue.value_or(1); }

  /// Tasks have no queues to fill, so the source is held back by counting. Each node has space for
  /// one batch at work and `queue` waiting. A batch counts from the source until it has left the
  /// last node.
  static std::size_t admission_limit(const Layout& layout, std::size_t queue) {
    return std::min(std::max<std::size_t>(layout.nodes(), 1) * (queue + 1), layout.window(queue));
  }

  void add_section(Batch* batch, std::size_t index) {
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
#pragma omp task firstprivate(batch) depend(inout : batch[0], layout_[0])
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
};

void run_on_openmp(Stream& stream, Pattern pattern) {
  const Layout layout = lay_out(stream, pattern);
  TaskMaker maker(stream, layout);
  const std::size_t wanted = layout.nodes() + 2;  // The source and the sink have a thread each.
  std::atomic<std::size_t> team{0};
#pragma omp parallel num_threads(static_cast<int>(wanted))
  {
    stream.pin(team++);
#pragma omp barrier
#pragma omp single
    {
      if (team == wanted) {
        maker.run();
      } else {
        stream.fail("OpenMP gave " + std::to_string(team) + " of the " + std::to_string(wanted) +
                    " threads asked for. Unset OMP_THREAD_LIMIT and OMP_DYNAMIC.");
      }
    }
  }
}

}  // namespace
}  // namespace spb::ppis

SPB_PPI(ppi) { spb::ppis::declare_patterns(ppi, spb::ppis::run_on_openmp); }
