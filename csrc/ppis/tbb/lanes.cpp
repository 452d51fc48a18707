#include "ppis/tbb/lanes.hpp"

#include <oneapi/tbb/flow_graph.h>

#include <cstdint>
#include <deque>
#include <functional>
#include <utility>
#include <vector>

#include "ppis/common/lane_picker.hpp"
#include "ppis/common/reorder.hpp"
#include "ppis/tbb/pool.hpp"

namespace spb::ppis {
namespace {

namespace flow = tbb::flow;
using Send = std::function<void(Batch*)>;

// Every node has a higher priority than the source, which may sleep. Otherwise a small pool would
// wait for the next arrival while the last one lay unprocessed. oneTBB's buffering nodes
// (sequencer, limiter, queue) have no priority, so their jobs are done inside the function nodes.
class LaneGraph {
 public:
  LaneGraph(Stream& stream, const Layout& layout, Pattern pattern)
      : priority_(static_cast<flow::node_priority_t>(layout.nodes() + layout.sections.size() + 1)),
        source_(graph_, flow::serial, [this, &stream](flow::continue_msg token) {
          if (Batch* batch = stream.next().get()) first_(batch);
          return token;
        }) {
    first_ = add_node(stream.ordered(), [this, &stream](Batch* batch) {
      stream.finish(BatchHandle(batch));
      source_.try_put({});
    });
    for (std::size_t i = layout.sections.size(); i-- > 0;) {
      const Section& section = layout.sections[i];
      if (section.keyed != nullptr) {
        first_ = add_parts(section, layout.follows_farm(i), first_);
      } else if (section.replicated && pattern != Pattern::farm_pipe) {
        first_ = add_parallel(section, first_);
      } else {
        first_ = add_lanes(section, layout.follows_farm(i), first_);
      }
    }
  }

  void run(std::size_t tokens) {
    for (std::size_t i = 0; i < tokens; ++i) source_.try_put({});
    graph_.wait_for_all();
  }

 private:
  /// Nodes are added from the sink backwards, so a node nearer the sink gets a higher priority.
  Send add_node(bool in_order, Send body) {
    Reorder& reorder = reorders_.emplace_back(in_order);
    auto& node = nodes_.emplace_back(
        graph_, flow::serial,
        [&reorder, body = std::move(body)](Batch* arrived) {
          reorder.push(BatchHandle(arrived), [&](BatchHandle batch) { body(batch.get()); });
          return flow::continue_msg{};
        },
        priority_--);
    return [&node](Batch* batch) { node.try_put(batch); };
  }

  /// Adds the equal of a parallel filter, in which a replica belongs to a thread of the pool.
  Send add_parallel(const Section& section, const Send& after) {
    auto& node = nodes_.emplace_back(
        graph_, flow::unlimited,
        [&section, after](Batch* batch) {
          section.lanes[thread_index()].front()(*batch);
          after(batch);
          return flow::continue_msg{};
        },
        priority_--);
    return [&node](Batch* batch) { node.try_put(batch); };
  }

  /// Adds a serial node for each part. Such a node takes its batches in the order of their sending.
  Send add_parts(const Section& section, bool follows_farm, const Send& after) {
    std::vector<Send> parts;
    parts.reserve(section.parts.size());
    for (Part* part : section.parts) {
      parts.push_back(add_node(false, [part, after](Batch* batch) {
        if ((*part)(*batch)) after(batch);
      }));
    }
    const Send split = [keyed = section.keyed, parts](Batch* batch) {
      for (const std::uint32_t part : keyed->split(*batch)) parts[part](batch);
    };
    // Batches must be split in stream order, which a farm does not keep.
    return follows_farm ? add_node(true, split) : split;
  }

  Send add_lanes(const Section& section, bool follows_farm, const Send& after) {
    LanePicker& picker = pickers_.emplace_back(section.lanes.size());
    std::vector<Send> lanes;
    lanes.reserve(section.lanes.size());
    for (std::size_t lane = 0; lane < section.lanes.size(); ++lane) {
      lanes.emplace_back([&picker, lane, after](Batch* batch) {
        picker.leave(lane);
        after(batch);
      });
    }
    for (std::size_t depth = section.depth(); depth-- > 0;) {
      for (std::size_t lane = 0; lane < lanes.size(); ++lane) {
        const Node& node = section.lanes[lane][depth];
        lanes[lane] = add_node(section.in_order, [&node, next = lanes[lane]](Batch* batch) {
          node(*batch);
          next(batch);
        });
      }
    }
    if (!section.replicated) return lanes.front();
    // The parts of a keyed operator send from several threads at once, which pick() does not allow.
    if (follows_farm)
      return [&picker, lanes](Batch* batch) { lanes[picker.pick_after(batch->sequence())](batch); };
    return [&picker, lanes](Batch* batch) { lanes[picker.pick()](batch); };
  }

  flow::graph graph_;
  flow::node_priority_t priority_;
  flow::function_node<flow::continue_msg> source_;
  std::deque<Reorder> reorders_;
  std::deque<LanePicker> pickers_;
  std::deque<flow::function_node<Batch*>> nodes_;
  Send first_;
};

}  // namespace

void run_lanes(Stream& stream, const Layout& layout, Pattern pattern, std::size_t tokens) {
  LaneGraph(stream, layout, pattern).run(tokens);
}

}  // namespace spb::ppis
