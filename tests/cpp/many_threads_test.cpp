// What lets the window engines use many cores: parallel reads, formatting in shares, and inputs on
// each NUMA node.
#include <condition_variable>
#include <mutex>
#include <set>
#include <sstream>

#include "spbench/numa.hpp"
#include "window_trial.hpp"

namespace spb::detail::testing {
namespace {

std::map<std::string, std::string> usual_params() {
  return {{"ordered", "true"},          {"fusion", "2"},         {"sources", "1"},
          {"parallel_prepare", "true"}, {"in_order", "false"},   {"priority", "true"},
          {"numa_nodes", "0"},          {"epoch_records", "900"}};
}

class EveryEngine : public ::testing::TestWithParam<const char*> {};

std::vector<Result> parse_results(const std::string& lines) {
  std::vector<Result> results;
  std::istringstream in(lines);
  char comma = 0;
  for (Result each; in >> std::get<0>(each) >> comma >> std::get<1>(each) >> comma >>
                    std::get<2>(each) >> comma >> std::get<3>(each);)
    results.push_back(each);
  return results;
}

TEST_P(EveryEngine, FormatsManyResultsInSharesAsBruteForceGivesThem) {
  const auto clock = make_clock();
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    WindowTrial trial;
    trial.windows = {.window = 4, .slide = 2};
    for (Time i = 0; i < 6000; ++i)
      trial.events.push_back({.time = i / 700, .key = random.between(1, 3000), .value = 1});
    std::string lines;
    trial.setup.on_result_lines = [&](std::string_view more) { lines += more; };
    trial.make = [&] {
      const auto add = [](std::uint64_t& total, std::uint64_t value) { total += value; };
      return from(trial.setup, read_records<Event>(trial.setup, ListReader(trial.events)))
          .key_by(&Event::key, &Event::value)
          .window(trial.windows)
          .fold(std::uint64_t{0}, add)
          .combine(add)
          .write("", [](Lines& line, int key, std::uint64_t total) { line(key, total); });
    };
    ASSERT_TRUE(trial.execute("sequential", *clock)) << trial.failure;
    const std::uint64_t digest = trial.summary->digest;
    const std::uint64_t timed = trial.summary->times.latency.count();

    lines.clear();
    trial.params = usual_params();
    trial.params["ordered"] = seed % 3 != 0 ? "true" : "false";
    trial.params["degrees"] = "0,0";
    trial.config.settings.nthreads = 2 + (seed / 2);
    trial.config.batches.set_size(random.between<std::size_t>(50, 2000));
    trial.config.time_operators = true;
    ASSERT_TRUE(trial.execute(GetParam(), *clock)) << trial.failure;
    std::vector<Result> results = parse_results(lines);
    if (seed % 3 == 0) std::ranges::sort(results);
    ASSERT_EQ(results, trial.brute_force().first);
    EXPECT_EQ(std::tuple(trial.summary->digest, trial.count("results"),
                         trial.summary->times.latency.count()),
              std::tuple(digest, results.size(), timed));
    EXPECT_GT(std::ranges::find(trial.summary->stages, "Format", &StageTimes::name)->busiest, 0);
  }
}

TEST_P(EveryEngine, MapsOnSixteenThreadsAtOnce) {
  constexpr std::size_t kThreads = 16;
  WindowTrial trial = paced_query(3 * kThreads);
  trial.config.rate.reset();
  std::mutex mutex;
  std::condition_variable joined;
  std::set<std::thread::id> inside;
  bool gave_up = false;
  const auto wait_for_all = [&](const Event& event) {
    std::unique_lock lock(mutex);
    inside.insert(std::this_thread::get_id());
    joined.notify_all();
    if (!joined.wait_for(lock, std::chrono::seconds(20),
                         [&] { return gave_up || inside.size() >= kThreads; }))
      gave_up = true;
    return event.value;
  };
  trial.make = [&] {
    const auto add = [](std::uint64_t& total, std::uint64_t value) { total += value; };
    return from(trial.setup, read_records<Event>(trial.setup, ListReader(trial.events)))
        .key_by(&Event::key, wait_for_all)
        .window({.window = 4, .slide = 2})
        .fold(std::uint64_t{0}, add)
        .combine(add)
        .write("", [](Lines&, int, std::uint64_t) {});
  };
  trial.params = usual_params();
  trial.config.settings.nthreads = kThreads;
  ASSERT_TRUE(trial.execute(GetParam(), *make_clock())) << trial.failure;
  EXPECT_FALSE(gave_up);
}

INSTANTIATE_TEST_SUITE_P(All, EveryEngine,
                         ::testing::Values("epochs", "key-farm", "pane-farm", "win-mapreduce"));

/// A copy notes the CPU on which it was made.
struct Touched {
  Touched() = default;
  Touched(const Touched& /*other*/) {}
  Touched& operator=(const Touched&) = delete;
  ~Touched() = default;

  int cpu = sched_getcpu();
};

TEST(NodeCopies, EachNodeReadsACopyThatItTouchedFirst) {
  TempFolder machine;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    const std::string number = std::to_string(cpu);
    const std::filesystem::path folder = "sys/devices/system/cpu/cpu" + number;
    if (std::filesystem::exists("/" / folder))
      machine.write_at((folder / ("node" + number) / "cpulist").string(), "");
  }
  const NumaNodes nodes(machine.folder);
  std::optional<std::vector<Touched>> original;
  std::optional<NodeCopies<Touched>> copies;
  nodes.run_on(0, [&] { copies.emplace(original.emplace(3), true, nodes); });
  for (std::size_t node = 0; node < nodes.size(); ++node) {
    nodes.run_on(node, [&] {
      EXPECT_EQ(nodes.current(), node);
      EXPECT_EQ(copies->local().size(), 3U);
      EXPECT_EQ(copies->local().back().cpu, sched_getcpu());
    });
  }
  EXPECT_EQ(NumaNodes(machine.folder / "nothing").size(), 1U);
}

}  // namespace
}  // namespace spb::detail::testing
