// The patterns of Mencagli and others' WindFlow, with their nesting and transformations, as a list
// of steps. `-print` shows the steps, and network.hpp builds them.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "spbench/errors.hpp"
#include "spbench/params.hpp"

namespace spb::ppis::windows {

/// A row of identical nodes that work in parallel.
struct Step {
  enum class Kind : std::uint8_t { source, emitter, worker, collector, sink };
  /// What an emitter divides among its workers, and what a worker takes.
  enum class Role : std::uint8_t { keys, windows, panes, windows_of_panes, map, reduce };
  /// Where a node runs: on its own thread, on its caller's, or on that of the next node.
  enum class Placement : std::uint8_t { own, caller, next };

  Kind kind;
  std::string name;  // An emitter or a collector with only one worker has no name.
  std::size_t count = 1;
  Placement place = Placement::own;
  Role role = Role::keys;
};

/// A row of identical threads that work in parallel.
struct Layer {
  std::string name;
  std::size_t count;
};

inline constexpr std::array kPatterns{"key-farm", "win-farm", "pane-farm", "win-mapreduce"};

class Shape {
 public:
  /// With `has_pool`, any thread can read, and so one source is enough. Throws InputError for
  /// faulty degrees, or too many threads.
  Shape(const std::string& pattern, std::size_t nthreads, const Params& params, bool has_pool) {
    if (pattern == "sequential") {
      add_sequential();
      return;
    }
    fusion_ = params.integer("fusion");
    const auto sources = static_cast<std::size_t>(params.integer("sources"));
    const bool follows = params.has("parallel_prepare") && params.flag("parallel_prepare");
    readers_ = std::max(sources, follows ? nthreads : 1);
    extra_readers_ = readers_ - sources;
    add(Kind::source, "Source", has_pool ? sources : readers_, Placement::own);
    if (pattern == "key-farm" || pattern == "win-farm") {
      add_outer_farm(pattern == "key-farm" ? Role::keys : Role::windows, nthreads, params);
    } else {
      const std::size_t second = pattern == "pane-farm" ? nthreads : 1;
      add_two_farms(pattern, 1, degrees(params, "degrees", nthreads, {nthreads, second}));
    }
    add(Kind::sink, "Sink", 1, Placement::own);
    if (threads() > kMaxThreads) {
      throw InputError("that graph has " + std::to_string(threads()) +
                       " threads, and the limit is " + std::to_string(kMaxThreads) +
                       ". Lower -nthreads or the degrees.");
    }
  }

  [[nodiscard]] const std::vector<Step>& steps() const noexcept { return steps_; }

  /// Returns how many threads may read, map and filter at once.
  [[nodiscard]] std::size_t readers() const noexcept { return readers_; }
  /// Returns how many of those are more than the parameter `sources`.
  [[nodiscard]] std::size_t extra_readers() const noexcept { return extra_readers_; }

  [[nodiscard]] std::vector<Layer> layers() const {
    std::vector<Layer> all;
    std::string waiting;  // These are the names of nodes that will run on the next thread.
    const auto join = [](std::string& names, const std::string& name) {
      names += names.empty() || name.empty() ? name : "+" + name;
    };
    for (const Step& step : steps_) {
      join(step.place == Placement::caller ? all.back().name : waiting, step.name);
      if (step.place == Placement::own)
        all.push_back({.name = std::exchange(waiting, {}), .count = step.count});
    }
    return all;
  }

  [[nodiscard]] std::size_t threads() const {
    std::size_t sum = 0;
    for (const Layer& layer : layers()) sum += layer.count;
    return sum;
  }

 private:
  using Kind = Step::Kind;
  using Role = Step::Role;
  using Placement = Step::Placement;
  using Degrees = std::array<std::size_t, 2>;
  static constexpr std::size_t kMaxThreads = 4096;

  static Degrees degrees(const Params& params, const std::string& name, std::size_t nthreads,
                         Degrees usual) {
    if (!params.has(name)) return usual;
    const std::vector<std::int64_t> given = params.integers(name);
    if (given.size() != 2) throw InputError("-param " + name + " takes two numbers, such as 2,3");
    std::ranges::transform(given, usual.begin(), [&](std::int64_t each) {
      return each == 0 ? nthreads : static_cast<std::size_t>(each);
    });
    return usual;
  }

  void add(Kind kind, std::string name, std::size_t count, Placement place,
           Role role = Role::keys) {
    steps_.push_back(
        {.kind = kind, .name = std::move(name), .count = count, .place = place, .role = role});
  }

  void add_sequential() {
    add(Kind::source, "Source", 1, Placement::own);
    add(Kind::emitter, "", 1, Placement::caller);
    add(Kind::worker, "Window", 1, Placement::caller);
    add(Kind::collector, "", 1, Placement::caller);
    add(Kind::sink, "Sink", 1, Placement::caller);
  }

  void add_outer_farm(Role role, std::size_t degree, const Params& params) {
    add(Kind::emitter, "Emitter", 1, fusion_ == 2 ? Placement::caller : Placement::own, role);
    if (params.has("inner")) {
      add_two_farms(params.text("inner"), degree, degrees(params, "inner_degrees", 1, {1, 1}));
    } else {
      add(Kind::worker, "Window", degree, Placement::own, role);
    }
    add(Kind::collector, "Collector", 1, fusion_ == 0 ? Placement::own : Placement::next);
  }

  /// A farm of one worker is just that worker, as in the paper. The fusions follow the paper's
  /// figures 12 and 13.
  void add_two_farms(const std::string& pattern, std::size_t copies, Degrees degrees) {
    const auto [first, second] = degrees;
    const bool panes = pattern == "pane-farm";
    const auto add_emitter = [&](std::size_t degree, bool fused, Role role) {
      const Placement alone = degree > 1 ? Placement::own : Placement::next;
      add(Kind::emitter, degree > 1 ? "Emitter" : "", copies, fused ? Placement::caller : alone,
          role);
    };
    const auto add_collector = [&](std::size_t degree, Placement place) {
      add(Kind::collector, degree > 1 ? "Collector" : "", copies, place);
    };
    add_emitter(first, fusion_ == 2, panes ? Role::panes : Role::map);
    add(Kind::worker, panes ? "PLQ" : "MAP", copies * first, Placement::own, steps_.back().role);
    const bool all_to_all = fusion_ == 2 && second > 1;
    add_collector(first, first > 1 && !all_to_all ? Placement::own : Placement::caller);
    add_emitter(second, fusion_ > 0, panes ? Role::windows_of_panes : Role::reduce);
    add(Kind::worker, panes ? "WLQ" : "REDUCE", copies * second,
        fusion_ > 0 && second == 1 ? Placement::caller : Placement::own, steps_.back().role);
    const Placement unfused = second > 1 ? Placement::own : Placement::caller;
    add_collector(second, fusion_ > 0 ? Placement::next : unfused);
  }

  std::int64_t fusion_ = 0;
  std::size_t readers_ = 1;
  std::size_t extra_readers_ = 0;
  std::vector<Step> steps_;
};

}  // namespace spb::ppis::windows
