// The patterns of Mencagli and others' WindFlow, with their nesting and transformations, as a list
// of steps. `-print` shows this, and network.hpp builds it.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "spbench/errors.hpp"
#include "spbench/params.hpp"

namespace spb::detail::windows {

/// Equal nodes side by side.
struct Step {
  enum class Kind : std::uint8_t { source, emitter, worker, collector, sink };
  /// What an emitter divides among its workers, and what a worker takes.
  enum class Job : std::uint8_t { keys, windows, panes, windows_of_panes, map, reduce };
  /// Whose thread it runs on.
  enum class Place : std::uint8_t { own, caller, next };

  Kind kind;
  std::string name;  // empty for one that has only one worker to serve
  std::size_t count = 1;
  Place place = Place::own;
  Job job = Job::keys;
};

/// Equal threads side by side.
struct Layer {
  std::string name;
  std::size_t count;
};

inline constexpr std::array kPatterns{"key-farm", "win-farm", "pane-farm", "win-mapreduce"};

class Shape {
 public:
  /// Throws InputError.
  Shape(const std::string& pattern, std::size_t nthreads, const Params& params) {
    if (pattern == "sequential") {
      add_sequential();
      return;
    }
    fusion_ = params.integer("fusion");
    add(Kind::source, "Source", static_cast<std::size_t>(params.integer("sources")), Place::own);
    if (pattern == "key-farm" || pattern == "win-farm") {
      add_outer_farm(pattern == "key-farm" ? Job::keys : Job::windows, nthreads, params);
    } else {
      const std::size_t second = pattern == "pane-farm" ? nthreads : 1;
      add_two_farms(pattern, 1, degrees(params, "degrees", nthreads, {nthreads, second}));
    }
    add(Kind::sink, "Sink", 1, Place::own);
    if (threads() > kMostThreads) {
      throw InputError("that graph has " + std::to_string(threads()) +
                       " threads, and the limit is " + std::to_string(kMostThreads) +
                       ". Lower -nthreads or the degrees.");
    }
  }

  [[nodiscard]] const std::vector<Step>& steps() const noexcept { return steps_; }

  [[nodiscard]] std::vector<Layer> layers() const {
    std::vector<Layer> all;
    std::string waiting;  // for the next thread
    const auto join = [](std::string& names, const std::string& name) {
      names += names.empty() || name.empty() ? name : "+" + name;
    };
    for (const Step& step : steps_) {
      join(step.place == Place::caller ? all.back().name : waiting, step.name);
      if (step.place == Place::own)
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
  using Job = Step::Job;
  using Place = Step::Place;
  using Degrees = std::array<std::size_t, 2>;
  static constexpr std::size_t kMostThreads = 4096;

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

  void add(Kind kind, std::string name, std::size_t count, Place place, Job job = Job::keys) {
    steps_.push_back(
        {.kind = kind, .name = std::move(name), .count = count, .place = place, .job = job});
  }

  void add_sequential() {
    add(Kind::source, "Source", 1, Place::own);
    add(Kind::emitter, "", 1, Place::caller);
    add(Kind::worker, "Window", 1, Place::caller);
    add(Kind::collector, "", 1, Place::caller);
    add(Kind::sink, "Sink", 1, Place::caller);
  }

  void add_outer_farm(Job job, std::size_t degree, const Params& params) {
    add(Kind::emitter, "Emitter", 1, fusion_ == 2 ? Place::caller : Place::own, job);
    if (params.has("inner")) {
      add_two_farms(params.text("inner"), degree, degrees(params, "inner_degrees", 1, {1, 1}));
    } else {
      add(Kind::worker, "Window", degree, Place::own, job);
    }
    add(Kind::collector, "Collector", 1, fusion_ == 0 ? Place::own : Place::next);
  }

  /// A farm of one worker is just that worker, as in the paper. The rest is its figures 12 and 13.
  void add_two_farms(const std::string& pattern, std::size_t copies, Degrees degrees) {
    const auto [first, second] = degrees;
    const bool panes = pattern == "pane-farm";
    const auto add_emitter = [&](std::size_t degree, bool fused, Job job) {
      const Place alone = degree > 1 ? Place::own : Place::next;
      add(Kind::emitter, degree > 1 ? "Emitter" : "", copies, fused ? Place::caller : alone, job);
    };
    const auto add_collector = [&](std::size_t degree, Place place) {
      add(Kind::collector, degree > 1 ? "Collector" : "", copies, place);
    };
    add_emitter(first, fusion_ == 2, panes ? Job::panes : Job::map);
    add(Kind::worker, panes ? "PLQ" : "MAP", copies * first, Place::own, steps_.back().job);
    const bool all_to_all = fusion_ == 2 && second > 1;
    add_collector(first, first > 1 && !all_to_all ? Place::own : Place::caller);
    add_emitter(second, fusion_ > 0, panes ? Job::windows_of_panes : Job::reduce);
    add(Kind::worker, panes ? "WLQ" : "REDUCE", copies * second,
        fusion_ > 0 && second == 1 ? Place::caller : Place::own, steps_.back().job);
    const Place unfused = second > 1 ? Place::own : Place::caller;
    add_collector(second, fusion_ > 0 ? Place::next : unfused);
  }

  std::int64_t fusion_ = 0;
  std::vector<Step> steps_;
};

}  // namespace spb::detail::windows
