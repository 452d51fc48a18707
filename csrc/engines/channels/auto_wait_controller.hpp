// `-wait auto`: a thread that watches a graph, and switches its channels as the tuner says.
#pragma once

#include <array>
#include <chrono>
#include <condition_variable>
#include <latch>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "engines/channels/calibration.hpp"
#include "engines/channels/graph.hpp"
#include "engines/channels/tuner.hpp"

namespace spb::ppis {

/// The graph's channels must start as `block`. The nodes with no input are taken to read the
/// stream.
class AutoWaitController {
 public:
  /// Construct the controller before the graph runs. Throws InputError for a rule that cannot be
  /// followed.
  AutoWaitController(const Topology& graph, Stream& stream) : graph_(&graph), stream_(&stream) {
    const Settings& settings = stream.settings();
    const CostRule rule = read_rule(settings.params);
    if (graph.nodes.size() > settings.physical_cores) {
      stream.warn("auto_stays_blocking",
                  "-wait auto left every queue blocking: spinning would take cores from the " +
                      std::to_string(graph.nodes.size()) + " threads, which have only " +
                      std::to_string(settings.physical_cores) + " physical " +
                      (settings.physical_cores == 1 ? "core." : "cores."));
      return;
    }
    if (!in_watts_) {
      stream.warn("auto_uses_cpu_time",
                  "-wait auto judged its switches by CPU time, in place of power.");
    }
    const ChannelCosts costs = calibrated_costs(settings.cache_folder);
    stream.note("blocking_push_us", costs.push_s * 1e6);
    stream.note("blocking_pop_us", costs.pop_s * 1e6);
    for (NodeBase* node : graph.nodes) {
      node->not_empty.time_waits();
      node->not_full.time_waits();
    }
    const std::chrono::duration<double, std::milli> interval(settings.params.number("interval_ms"));
    thread_ =
        std::jthread([this, interval, tuner = Tuner(graph.nodes.size(), links(), costs, rule)](
                         const std::stop_token& stop) mutable { watch(tuner, interval, stop); });
    thread_started_.wait();
  }

 private:
  /// Totals since the start.
  struct Totals {
    double time_s = 0;
    double items = 0;
    double cost = 0;
    std::vector<Sample::OfNode> nodes;
  };

  CostRule read_rule(const Params& params) {
    const auto given = [&](const char* name) {
      return params.has(name) ? std::optional(params.number(name)) : std::nullopt;
    };
    const auto watts = given("power_cap_w");
    const auto percent = given("cpu_cap_percent");
    const auto ratio = given("power_per_percent");
    if ((watts && percent) || (ratio && (watts || percent))) {
      throw InputError(
          "-param: power_per_percent, power_cap_w and cpu_cap_percent are each a whole rule. Give "
          "one of them.");
    }
    in_watts_ = stream_->usage().energy_j && !percent;
    if (watts && !in_watts_) {
      throw InputError(
          "-param power_cap_w: this machine's energy counters cannot be read, as `spbench doctor` "
          "explains. cpu_cap_percent caps the CPU time instead.");
    }
    // In the paper's first application, spinning that doubles the CPU time adds about a tenth to
    // the power. So 1% of power is worth about 10% of CPU time.
    return {.cost_per_percent = ratio.value_or(in_watts_ ? 1 : 10),
            .cap = watts ? watts : percent,
            .hold_s = params.number("hold_ms") / 1000};
  }

  [[nodiscard]] std::vector<Tuner::Link> links() const {
    std::vector<Tuner::Link> all;
    all.reserve(graph_->edges.size());
    for (const Edge& edge : graph_->edges) {
      all.push_back({.from = edge.from->index,
                     .to = edge.to->index,
                     .bounded = edge.channel->bounded(),
                     .feedback = edge.feedback});
    }
    return all;
  }

  [[nodiscard]] Totals read_totals() const {
    const Usage usage = stream_->usage();
    const std::int64_t now = steady_ns();
    Totals totals{.time_s = static_cast<double>(now) / 1e9,
                  .items = static_cast<double>(stream_->average().items),
                  .cost = in_watts_ ? usage.energy_j.value_or(0) : 100 * usage.cpu_s,
                  .nodes = {}};
    for (const NodeBase* node : graph_->nodes) {
      totals.nodes.push_back({.idle_s = static_cast<double>(node->not_empty.idle_ns(now)) / 1e9,
                              .blocked_s = static_cast<double>(node->not_full.idle_ns(now)) / 1e9});
    }
    std::vector<bool> has_input(totals.nodes.size());
    for (const Edge& edge : graph_->edges)
      has_input[edge.to->index] = has_input[edge.to->index] || !edge.feedback;
    for (const Edge& edge : graph_->edges) {
      if (edge.feedback) continue;
      const auto items = static_cast<double>(edge.channel->popped());
      totals.nodes[edge.to->index].items += items;
      if (!has_input[edge.from->index]) totals.nodes[edge.from->index].items += items;
    }
    // A source's input is the stream, so its idle time is its wait for arrivals. Its wait on a
    // feedback edge counts as blocked time.
    for (std::size_t node = 0; node < has_input.size(); ++node) {
      Sample::OfNode& its = totals.nodes[node];
      if (!has_input[node]) its.blocked_s += std::exchange(its.idle_s, usage.waited_s);
    }
    return totals;
  }

  static Sample between(const Totals& before, Totals after) {
    const double length_s = after.time_s - before.time_s;
    for (std::size_t i = 0; i < after.nodes.size(); ++i) {
      after.nodes[i].items -= before.nodes[i].items;
      after.nodes[i].idle_s -= before.nodes[i].idle_s;
      after.nodes[i].blocked_s -= before.nodes[i].blocked_s;
    }
    return {.length_s = length_s,
            .throughput = (after.items - before.items) / length_s,
            .cost = (after.cost - before.cost) / length_s,
            .nodes = std::move(after.nodes)};
  }

  void apply(const Switch& change) const {
    constexpr std::array kReasons{"bottleneck", "rollback", "idle", "cap"};
    const Edge& edge = graph_->edges[change.edge];
    const WaitPolicy policy = change.to_spin() ? WaitPolicy::spin : WaitPolicy::block;
    edge.channel->set_policy(policy);
    stream_->note_switch(edge.from->name + ">" + edge.to->name, policy,
                         kReasons.at(static_cast<std::size_t>(change.reason)));
  }

  void watch(Tuner& tuner, std::chrono::duration<double, std::milli> interval,
             const std::stop_token& stop) noexcept {
    try {
      stream_->mark_monitor_thread();
      thread_started_.count_down();
      std::mutex mutex;
      std::unique_lock lock(mutex);
      std::condition_variable_any never;
      const auto stopped = [&] { return stop.stop_requested(); };
      for (Totals before = read_totals(); !never.wait_for(lock, stop, interval, stopped);) {
        const Totals after = read_totals();
        for (const Switch& change : tuner.step(between(before, after))) apply(change);
        before = after;
      }
    } catch (...) {
      stream_->fail_with(std::current_exception());
    }
  }

  const Topology* graph_;
  Stream* stream_;
  bool in_watts_ = false;
  std::latch thread_started_{1};
  std::jthread thread_;
};

}  // namespace spb::ppis
