// Sessions, joins and rankings of a pipeline, against brute force.
#include <map>

#include "spbench/pipeline.hpp"
#include "window_trial.hpp"

namespace spb::detail::testing {
namespace {

using KeyValue = std::pair<int, std::uint64_t>;
using BuildPipeline = std::unique_ptr<Query> (*)(const Values<Event>&, WindowTrial&);
using BruteForce = std::vector<Result> (*)(const std::vector<Event>&);

constexpr Time kGapMs = 6;

auto keeping_in(WindowTrial& trial) {
  return [&trial](Lines& line, const KeyValue& each) {
    trial.results.emplace_back(line.window_start(), line.window_end(), each.first, each.second);
  };
}
bool is_odd(const Event& event) { return event.value % 2 == 1; }
Time window_of(const Event& event) { return event.time - floor_mod(event.time, kGapMs); }
auto side_of(const Values<Event>& events, bool odd) {
  return events.filter([odd](const Event& each) { return is_odd(each) == odd; })
      .group_by(&Event::key, &Event::value);
}
const auto kPairUp = [](int key, std::uint64_t one, std::uint64_t other) {
  return KeyValue(key, (3 * one) + other);
};

void check_against(BuildPipeline build, BruteForce expect) {
  const auto clock = make_clock();
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    WindowTrial trial;
    const Time disorder = random.between<Time>(0, 20);
    for (Time time = -40; trial.events.size() < 150; time += random.between<Time>(0, 3)) {
      trial.events.push_back({.time = time - random.between<Time>(0, disorder),
                              .key = random.between(1, 5),
                              .value = random.between<std::uint64_t>(0, 9)});
    }
    trial.setup.params = Params({{"lateness", std::to_string(disorder)}});
    trial.make = [&] {
      return build(
          pipeline(trial.setup, read_records<Event>(trial.setup, ListReader(trial.events))), trial);
    };
    trial.params = {{"in_order", "false"},
                    {"priority", seed % 3 == 0 ? "false" : "true"},
                    {"numa_nodes", "0"},
                    {"results_at_once", "2"},
                    {"epoch_records", std::to_string(random.between(1, 60))}};
    trial.config.settings.nthreads = random.between<std::size_t>(1, 4);
    trial.config.batches.set_size(random.between<std::size_t>(1, 30));
    std::vector<Result> expected = expect(trial.events);
    std::ranges::sort(expected);
    ASSERT_TRUE(trial.execute(seed % 4 == 0 ? "sequential" : "epochs", *clock)) << trial.failure;
    std::ranges::sort(trial.results);
    ASSERT_EQ(trial.results, expected);
  }
}

TEST(Pipelines, ASessionEndsAfterAGap) {
  check_against(
      [](const Values<Event>& events, WindowTrial& trial) {
        return events.group_by(&Event::key, &Event::value)
            .sessions(kGapMs, std::uint64_t{0},
                      [](std::uint64_t& sum, std::uint64_t one) { sum += one; })
            .write("", [keep = keeping_in(trial)](Lines& line, const auto& each) {
              keep(line, each.value);
            });
      },
      [](const std::vector<Event>& events) {
        std::multimap<std::pair<int, Time>, std::uint64_t> ordered;
        for (const Event& each : events)
          ordered.emplace(std::pair(each.key, each.time), each.value);
        std::vector<Result> all;
        for (const auto& [where, value] : ordered) {
          if (all.empty() || std::get<2>(all.back()) != where.first ||
              std::get<1>(all.back()) < where.second)
            all.emplace_back(where.second, 0, where.first, 0);
          std::get<1>(all.back()) = where.second + kGapMs;
          std::get<3>(all.back()) += value;
        }
        return all;
      });
}

template <bool kInWindows>
std::vector<Result> every_pair(const std::vector<Event>& events) {
  std::vector<Result> all;
  for (const Event& one : events) {
    for (const Event& other : events) {
      if (one.key != other.key || !is_odd(one) || is_odd(other)) continue;
      if (kInWindows && window_of(one) != window_of(other)) continue;
      const Time start = kInWindows ? window_of(one) : std::max(one.time, other.time);
      all.emplace_back(start, start + (kInWindows ? kGapMs : 1), one.key,
                       (3 * one.value) + other.value);
    }
  }
  return all;
}

TEST(Pipelines, AJoinWithNoBoundGivesEveryPair) {
  check_against(
      [](const Values<Event>& events, WindowTrial& trial) {
        return side_of(events, true)
            .join(side_of(events, false), kPairUp)
            .write("", keeping_in(trial));
      },
      &every_pair<false>);
}

TEST(Pipelines, AJoinWithinWindowsGivesEveryPairOfAWindow) {
  check_against(
      [](const Values<Event>& events, WindowTrial& trial) {
        return side_of(events, true)
            .window({.window = kGapMs})
            .join(side_of(events, false).window({.window = kGapMs}), kPairUp)
            .write("", keeping_in(trial));
      },
      &every_pair<true>);
}

TEST(Pipelines, TheTopOfSlidingWindowsHasItsTies) {
  check_against(
      [](const Values<Event>& events, WindowTrial& trial) {
        return events.group_by(&Event::key, &Event::value)
            .window({.window = kGapMs, .slide = 1})
            .reduce(std::plus())
            .same_windows()
            .top(2, &KeyValue::second)
            .write("", keeping_in(trial));
      },
      [](const std::vector<Event>& events) {
        std::map<Time, std::map<int, std::uint64_t>> sums;
        for (const Event& each : events) {
          for (Time back = 0; back < kGapMs; ++back) sums[each.time - back][each.key] += each.value;
        }
        std::vector<Result> all;
        for (const auto& [start, by_key] : sums) {
          for (const auto& own : by_key) {
            if (std::ranges::count_if(by_key,
                                      [&](const auto& x) { return x.second > own.second; }) < 2)
              all.emplace_back(start, start + kGapMs, own.first, own.second);
          }
        }
        return all;
      });
}

}  // namespace
}  // namespace spb::detail::testing
