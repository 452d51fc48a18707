// Decides which channels spin and which block, by sections 3.2 and 3.3 of Torquati and others. The
// tuner reads no clock, and touches no channel.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

namespace spb::ppis {

/// The time that `block` adds to one call on an empty channel, compared with `spin`.
struct ChannelCosts {
  double push_s = 0;
  double pop_s = 0;
};

/// Limits what a switch to `spin` may cost. The cost is power in watts, or CPU time where power
/// cannot be read.
struct CostRule {
  double cost_per_percent = 1;  ///< The percent of cost that 1% of throughput is worth.
  std::optional<double> cap;    ///< If set, this limit on the total cost replaces the ratio.
  double hold_s = 1;            ///< How long a node is left alone after a rollback.
};

/// The measurements of one interval.
struct Sample {
  struct OfNode {
    double items = 0;
    double idle_s = 0;     ///< The time waiting for input or, in a source, for an arrival.
    double blocked_s = 0;  ///< The time waiting for space in an output.
  };
  double length_s = 0;
  double throughput = 0;
  double cost = 0;
  std::vector<OfNode> nodes;
};

struct Switch {
  enum class Reason : std::uint8_t { bottleneck, rollback, idle, cap };
  std::size_t edge;
  Reason reason;

  [[nodiscard]] bool to_spin() const noexcept { return reason == Reason::bottleneck; }
};

class Tuner {
 public:
  /// Every edge but a feedback edge leads to a later node.
  struct Link {
    std::size_t from;
    std::size_t to;
    bool bounded = true;
    bool feedback = false;
  };

  /// All channels start as `block`.
  Tuner(std::size_t nodes, std::vector<Link> links, ChannelCosts costs, CostRule rule)
      : links_(std::move(links)),
        costs_(costs),
        rule_(rule),
        spins_(links_.size()),
        held_until_s_(nodes),
        is_source_(nodes, true) {
    for (const Link& link : links_) is_source_[link.to] = is_source_[link.to] && link.feedback;
  }

  /// Takes the next interval's sample, and returns the switches to make now.
  std::vector<Switch> step(const Sample& sample) {
    time_s_ += sample.length_s;
    made_.clear();
    judge_trial(sample);
    if (made_.empty()) keep_to_cap(sample);
    block_where_idle(sample);
    // A sample that was taken before a switch is no baseline for the next.
    if (made_.empty()) start_trial(sample);
    return made_;
  }

  /// Returns whether each node is the busiest on some path from a source to a sink. There may be
  /// very many paths. So for each node this finds the lowest peak load among the paths that lead to
  /// it, and among the paths that leave it.
  [[nodiscard]] std::vector<bool> slowest_on_a_path(const std::vector<double>& busy) const {
    const std::vector<double> before = least_peak(busy, true);
    const std::vector<double> after = least_peak(busy, false);
    std::vector<bool> slowest(busy.size());
    for (std::size_t node = 0; node < busy.size(); ++node) {
      slowest[node] = busy[node] >= std::max(before[node], after[node]);
    }
    return slowest;
  }

 private:
  // A node that waits for less of its time than this has, in the paper's terms, no idle time.
  static constexpr double kNoIdle = 0.05;
  static constexpr double kMinGain = 0.01;

  struct Trial {
    std::vector<std::size_t> edges;
    std::vector<std::size_t> nodes;
    double throughput = 0;
    double cost = 0;
  };

  [[nodiscard]] std::vector<double> least_peak(const std::vector<double>& busy,
                                               bool forward) const {
    constexpr double kNone = std::numeric_limits<double>::infinity();
    std::vector<std::vector<std::size_t>> earlier(busy.size());
    for (const Link& link : links_) {
      if (!link.feedback)
        earlier[forward ? link.to : link.from].push_back(forward ? link.from : link.to);
    }
    std::vector<double> peak(busy.size());
    for (std::size_t i = 0; i < busy.size(); ++i) {
      const std::size_t node = forward ? i : busy.size() - 1 - i;
      double least = kNone;
      for (const std::size_t other : earlier[node])
        least = std::min(least, std::max(peak[other], busy[other]));
      peak[node] = earlier[node].empty() ? 0 : least;
    }
    return peak;
  }

  void make(std::size_t edge, Switch::Reason reason) {
    const Switch change{.edge = edge, .reason = reason};
    if (spins_[edge] == change.to_spin()) return;
    spins_[edge] = change.to_spin();
    made_.push_back(change);
  }

  void undo(const Trial& trial, Switch::Reason reason) {
    for (const std::size_t edge : trial.edges) make(edge, reason);
    for (const std::size_t node : trial.nodes) held_until_s_[node] = time_s_ + rule_.hold_s;
  }

  void judge_trial(const Sample& sample) {
    if (!trial_) return;
    Trial trial = std::move(*trial_);
    trial_.reset();
    const double gain = (sample.throughput / trial.throughput) - 1;
    const bool affordable = rule_.cap
                                ? sample.cost <= *rule_.cap
                                : sample.cost <= trial.cost * (1 + (rule_.cost_per_percent * gain));
    if (gain <= 0 || !affordable) {
      undo(trial, Switch::Reason::rollback);
    } else if (rule_.cap) {
      kept_.push_back(std::move(trial));
    }
  }

  void keep_to_cap(const Sample& sample) {
    for (; rule_.cap && sample.cost > *rule_.cap && made_.empty() && !kept_.empty();
         kept_.pop_back()) {
      undo(kept_.back(), Switch::Reason::cap);
    }
  }

  /// Switches a channel back to `block` when both of its ends are idle enough to absorb the slower
  /// calls.
  void block_where_idle(const Sample& sample) {
    const auto absorbs = [&](std::size_t node, double extra_s) {
      const Sample::OfNode& its = sample.nodes[node];
      const double waited_s = its.idle_s + its.blocked_s;
      return waited_s > std::max(its.items * extra_s, kNoIdle * sample.length_s);
    };
    for (std::size_t edge = 0; edge < links_.size(); ++edge) {
      if (absorbs(links_[edge].to, costs_.pop_s) && absorbs(links_[edge].from, costs_.push_s)) {
        make(edge, Switch::Reason::idle);
      }
    }
    std::erase_if(kept_, [&](const Trial& trial) {
      return std::ranges::none_of(trial.edges, [&](std::size_t edge) { return spins_[edge]; });
    });
  }

  /// The paper's channels are unbounded. With short channels even the slowest node waits, for its
  /// neighbours to wake. A source with no idle time is then the sign that the input is ahead.
  [[nodiscard]] bool source_is_behind(const Sample& sample) const {
    for (std::size_t node = 0; node < is_source_.size(); ++node) {
      if (is_source_[node] && sample.nodes[node].idle_s < kNoIdle * sample.length_s) return true;
    }
    return false;
  }

  [[nodiscard]] std::vector<bool> worth_trying(const Sample& sample) {
    std::vector<double> busy(sample.nodes.size());
    std::ranges::transform(sample.nodes, busy.begin(), [&](const Sample::OfNode& node) {
      return 1 - ((node.idle_s + node.blocked_s) / sample.length_s);
    });
    std::vector<bool> chosen = slowest_on_a_path(busy);
    const bool behind = source_is_behind(sample);
    for (std::size_t node = 0; node < busy.size(); ++node) {
      const bool saturated = behind || busy[node] > 1 - kNoIdle;
      if (!saturated) held_until_s_[node] = 0;  // The load that led to the rollback is gone.
      const double most_gain =
          sample.nodes[node].items * (costs_.push_s + costs_.pop_s) / sample.length_s;
      chosen[node] =
          chosen[node] && saturated && time_s_ >= held_until_s_[node] && most_gain >= kMinGain;
    }
    return chosen;
  }

  void start_trial(const Sample& sample) {
    const std::vector<bool> chosen = worth_trying(sample);
    if (sample.throughput <= 0 || (rule_.cap && sample.cost >= *rule_.cap)) return;
    Trial trial{.edges = {}, .nodes = {}, .throughput = sample.throughput, .cost = sample.cost};
    for (std::size_t edge = 0; edge < links_.size(); ++edge) {
      const Link& link = links_[edge];
      if (spins_[edge] || !(chosen[link.from] || chosen[link.to])) continue;
      make(edge, Switch::Reason::bottleneck);
      // Nobody waits on an unbounded input of a node with no idle time, so switching that input
      // costs nothing.
      const bool free =
          !link.bounded && sample.nodes[link.to].idle_s + sample.nodes[link.to].blocked_s <
                               kNoIdle * sample.length_s;
      if (free) continue;
      trial.edges.push_back(edge);
      trial.nodes.insert(trial.nodes.end(), {link.from, link.to});
    }
    if (!trial.edges.empty()) trial_ = std::move(trial);
  }

  std::vector<Link> links_;
  ChannelCosts costs_;
  CostRule rule_;
  std::vector<bool> spins_;
  std::vector<double> held_until_s_;
  std::vector<bool> is_source_;
  double time_s_ = 0;
  std::optional<Trial> trial_;
  // The successful trials are remembered under a cap, so that the latest can be undone.
  std::vector<Trial> kept_;
  std::vector<Switch> made_;
};

}  // namespace spb::ppis
