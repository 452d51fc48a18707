// Standard C++ threads: one for the source, one for each node and one for the sink.
#include <algorithm>
#include <atomic>
#include <cstddef>
#include <deque>
#include <functional>
#include <thread>
#include <utility>
#include <vector>

#include "channels/credits.hpp"
#include "channels/queue.hpp"
#include "ppis/common/layout.hpp"
#include "ppis/common/reorder.hpp"

namespace spb::detail {
namespace {

/// A queue that ends, for each of its consumers, when its last producer has left.
class Link {
 public:
  Link(std::size_t producers, std::size_t consumers, const Settings& settings)
      : queue_(std::min(settings.queue.value_or(1) * std::max(producers, consumers), kMaxInFlight),
               settings.wait),
        producers_(producers),
        consumers_(consumers) {}

  void push(BatchHandle batch) noexcept { queue_.push(batch); }
  BatchHandle pop() noexcept { return queue_.pop(); }
  void leave() noexcept {
    if (producers_.fetch_sub(1) != 1) return;
    for (std::size_t i = 0; i < consumers_; ++i) queue_.push({});
  }

 private:
  Queue<BatchHandle> queue_;
  std::atomic<std::size_t> producers_;
  std::size_t consumers_;
};

void work(const Node& node, bool in_order, Link& input, Link& output) {
  Reorder reorder(in_order);
  while (const BatchHandle arrived = input.pop()) {
    reorder.push(arrived, [&](BatchHandle batch) {
      node(*batch);
      output.push(batch);
    });
  }
  output.leave();
}

/// Runs each body on a thread of its own, and `own` on this one. Nothing runs until all threads
/// exist, so starting them is not measured, and a failure to start one leaves none waiting.
void run_together(Stream& stream, const std::vector<std::function<void()>>& bodies,
                  const std::function<void()>& own) {
  WaitWord gate;
  WaitWord awake;
  bool go = false;
  std::vector<std::jthread> threads;
  try {
    for (std::size_t i = 0; i < bodies.size(); ++i) {
      threads.emplace_back([&, i] {
        stream.pin(i);
        await(gate, WaitPolicy::block, [](std::uint32_t open) { return open != 0; });
        awake.increment();
        if (go) bodies[i]();
      });
    }
  } catch (...) {
    gate.increment();
    throw;
  }
  stream.pin(bodies.size());
  go = true;
  gate.increment();
  await(awake, WaitPolicy::block, [&](std::uint32_t count) { return count == bodies.size(); });
  own();
}

void run(Stream& stream, Pattern pattern) {
  const Layout layout = lay_out(stream, pattern);
  const Settings& settings = stream.settings();
  const auto width = [&](std::size_t section) {
    return section < layout.sections.size() ? layout.sections[section].lanes.size() : 1;
  };

  // The lanes of a section share one queue at each end, so an idle one takes the next batch.
  std::deque<Link> links;
  std::vector<std::function<void()>> bodies;
  Link& first = links.emplace_back(1, width(0), settings);
  Link* entry = &first;
  for (std::size_t index = 0; index < layout.sections.size(); ++index) {
    const Section& section = layout.sections[index];
    Link* exit = &links.emplace_back(width(index), width(index + 1), settings);
    for (const Lane& lane : section.lanes) {
      Link* input = entry;
      for (const Node& node : lane) {
        Link* output = &node == &lane.back() ? exit : &links.emplace_back(1, 1, settings);
        bodies.emplace_back([&, input, output] { work(node, section.in_order, *input, *output); });
        input = output;
      }
    }
    entry = exit;
  }

  Credits window(layout.window(settings.queue.value_or(1)), settings.wait);
  bodies.emplace_back([&] {
    Reorder reorder(stream.ordered());
    while (const BatchHandle arrived = entry->pop()) {
      reorder.push(arrived, [&](BatchHandle batch) {
        stream.finish(batch);
        window.release();
      });
    }
  });
  run_together(stream, bodies, [&] {
    for (window.acquire(); const BatchHandle batch = stream.next(); window.acquire()) {
      first.push(batch);
    }
    first.leave();
  });
}

}  // namespace
}  // namespace spb::detail

SPB_PPI(ppi) { spb::detail::declare_patterns(ppi, spb::detail::run); }
