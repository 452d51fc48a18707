// Standard C++ threads joined by channels: a thread for the source, one for each node, and one for
// the sink.
#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "engines/channels/auto_wait_controller.hpp"
#include "engines/channels/credits.hpp"
#include "engines/channels/graph.hpp"
#include "ppis/common/layout.hpp"
#include "ppis/common/reorder.hpp"

namespace spb::ppis {
namespace {

using Thread = GraphNode<BatchHandle>;
using Threads = std::vector<Thread*>;

// If two farms would need more channels than this between them, a router thread joins them with far
// fewer.
constexpr std::size_t kMaxAllToAll = 4096;

/// Sends a batch to the next section, either on demand or to each worker that has a part of the
/// batch.
[[gnu::always_inline]] inline void pass_on(Thread& thread, BatchHandle batch,
                                           const OperatorHandle* keyed) {
  if (keyed == nullptr) {
    thread.send(batch);
    return;
  }
  for (const std::uint32_t part : keyed->split(*batch)) thread.send_to(part, batch);
}

/// Receives a batch, and starts to fetch those that wait behind it from their last thread's cache.
[[gnu::always_inline]] inline std::optional<BatchHandle> receive(Thread& thread) noexcept {
  constexpr std::size_t kDistance = 16;
  if (const BatchHandle* later = thread.peek(kDistance)) __builtin_prefetch(later->get(), 1);
  if (const BatchHandle* soon = thread.peek(kDistance / 2))
    __builtin_prefetch(&(*soon)->payload<Payload>(), 1);
  return thread.receive();
}

/// Returns what a node's thread does. It splits its batches for `keyed`, if that is set, or with
/// `back` sends them on the feedback edge.
auto body_of(const Node& node, bool in_order, const OperatorHandle* keyed, bool back) {
  return [&node, in_order, keyed, back](Thread& thread) {
    // A farm of one worker may get its batches in any order, and must split them in stream order.
    Reorder reorder(in_order || keyed != nullptr);
    while (const auto arrived = receive(thread)) {
      reorder.push(*arrived, [&](BatchHandle batch) {
        node(*batch);
        back ? thread.send_back(batch) : pass_on(thread, batch, keyed);
      });
    }
  };
}

class Builder {
 public:
  Builder(Stream& stream, Pattern pattern)
      : stream_(&stream),
        layout_(lay_out(stream, pattern)),
        queue_(stream.settings().queue.value_or(1)),
        automatic_(stream.settings().wait == WaitPolicy::automatic),
        graph_(automatic_ ? WaitPolicy::block : stream.settings().wait) {}

  void run_chain() {
    // More batches than the channels hold can pile up only where one batch can overtake another.
    std::optional<Credits> window;
    if (std::ranges::any_of(layout_.sections,
                            [](const Section& each) { return each.lanes.size() > 1; })) {
      window.emplace(layout_.window(queue_), stream_->settings().wait);
    }
    last_ = {
        &graph_.add("Source", [&, stream = stream_, keyed = layout_.keyed_at(0)](Thread& thread) {
          for (;;) {
            if (window) window->acquire();
            const BatchHandle batch = stream->next();
            if (!batch) return;
            pass_on(thread, batch, keyed);
          }
        })};
    add_sections();
    append_stage({&graph_.add("Sink", [&, stream = stream_](Thread& thread) {
      Reorder reorder(stream->ordered());
      while (const auto arrived = receive(thread)) {
        reorder.push(*arrived, [&](BatchHandle batch) {
          stream->finish(batch);
          if (window) window->release_lazily();
        });
      }
    })});
    run();
  }

  /// Runs the ring of Torquati and others, in which one thread is both the source and the sink.
  void run_ring() {
    Thread& source = graph_.add("Source", [this](Thread& thread) { run_ring_source(thread); });
    last_ = {&source};
    ring_end_ = layout_.sections.size();
    add_sections();
    graph_.feed_back(*last_.front(), source);
    run();
  }

 private:
  void append_stage(Threads next, bool on_demand = true) {
    graph_.connect(last_, next, queue_, on_demand);
    last_ = std::move(next);
  }

  void add_sections() {
    for (std::size_t index = 0; index < layout_.sections.size(); ++index) {
      const Section& section = layout_.sections[index];
      // Batches must be split in stream order, so one thread has to split them.
      const bool lacks_router = section.keyed != nullptr && last_.size() > 1;
      if (lacks_router || last_.size() * section.lanes.size() > kMaxAllToAll) add_router(section);
      if (section.keyed != nullptr) {
        add_keyed(section);
      } else {
        add_lanes(section, index);
      }
    }
  }

  void add_router(const Section& to) {
    append_stage({&graph_.add("Router", [keyed = to.keyed](Thread& thread) {
      Reorder reorder(keyed != nullptr);
      while (const auto arrived = receive(thread)) {
        reorder.push(*arrived, [&](BatchHandle batch) { pass_on(thread, batch, keyed); });
      }
    })});
  }

  void add_keyed(const Section& section) {
    Threads workers(section.lanes.size());
    for (std::size_t lane = 0; lane < workers.size(); ++lane) {
      const auto body = [&part = *section.parts[lane]](Thread& thread) {
        while (const auto batch = thread.receive()) {
          if (part(**batch)) thread.send(*batch);
        }
      };
      workers[lane] = &graph_.add(section.keyed->name() + "#" + std::to_string(lane), body);
    }
    append_stage(std::move(workers), false);
  }

  void add_lanes(const Section& section, std::size_t index) {
    const std::size_t lanes = section.lanes.size();
    for (std::size_t depth = 0; depth < section.depth(); ++depth) {
      const bool leaves = depth + 1 == section.depth();
      const OperatorHandle* keyed = leaves && lanes == 1 ? layout_.keyed_at(index + 1) : nullptr;
      Threads workers(lanes);
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        const Node& node = section.lanes[lane][depth];
        const auto body = body_of(node, section.in_order, keyed, index + 1 == ring_end_);
        workers[lane] =
            &graph_.add(lanes > 1 ? node.name + "#" + std::to_string(lane) : node.name, body);
        if (depth != 0) graph_.connect({last_[lane]}, {workers[lane]}, queue_);
      }
      if (depth == 0) {
        append_stage(std::move(workers));
      } else {
        last_ = std::move(workers);
      }
    }
  }

  void run_ring_source(Thread& thread) const {
    // A sleep is not precise, so the last part of a wait is spent polling.
    constexpr double kWakeEarlyS = 100e-6;
    std::size_t in_flight = 0;
    const auto finish_returned = [&](double seconds) {
      const auto back = thread.receive_back_within(seconds);
      if (!back) return false;
      stream_->finish(*back);
      --in_flight;
      return true;
    };
    const IdleCallback on_idle = [&](double seconds) {
      if (in_flight == 0) return false;
      finish_returned(seconds - kWakeEarlyS);
      return true;
    };
    while (const BatchHandle batch = stream_->next_with_idle_callback(on_idle)) {
      ring_end_ == 0 ? thread.send_back(batch) : thread.send(batch);
      ++in_flight;
      while (finish_returned(0)) {
      }
    }
    thread.close();
    while (const auto back = thread.receive_back()) stream_->finish(*back);
  }

  void run() {
    std::optional<AutoWaitController> controller;
    if (automatic_) controller.emplace(graph_.topology(), *stream_);
    // Workers get the first CPUs, and the source the last.
    const std::size_t count = graph_.topology().nodes.size();
    graph_.run([&](std::size_t index) { stream_->pin((index + count - 1) % count); });
  }

  Stream* stream_;
  Layout layout_;
  std::size_t queue_;
  bool automatic_;
  Graph<BatchHandle> graph_;
  Threads last_;              // The threads of the stage that was added last.
  std::size_t ring_end_ = 0;  // In a ring, the number of sections before the feedback edge.
};

void run_on_threads(Stream& stream, Pattern pattern) { Builder(stream, pattern).run_chain(); }
void run_ring(Stream& stream) { Builder(stream, Pattern::pipeline).run_ring(); }

}  // namespace
}  // namespace spb::ppis

SPB_PPI(ppi) {
  spb::ppis::declare_patterns(ppi, spb::ppis::run_on_threads);
  ppi.chain("ring", spb::ppis::run_ring);
}
