// The decisions of `-wait auto`, on made-up samples.
#include "engines/channels/tuner.hpp"

#include "support.hpp"

namespace spb::detail::testing {
namespace {

using namespace ppis;

using Reason = Switch::Reason;
using Made = std::vector<std::pair<std::size_t, Reason>>;

constexpr ChannelCosts kPapersCosts{.push_s = 27e-6, .pop_s = 0.8e-6};

/// Source, a middle node and sink, over one second.
struct Pipeline {
  explicit Pipeline(CostRule rule = {.cost_per_percent = 1, .cap = {}, .hold_s = 3},
                    bool bounded = true)
      : tuner(3,
              {{.from = 0, .to = 1, .bounded = bounded}, {.from = 1, .to = 2, .bounded = bounded}},
              kPapersCosts, rule) {}

  Made step(double throughput, double cost, const std::array<double, 3>& idle_s) {
    Sample sample{.length_s = 1, .throughput = throughput, .cost = cost, .nodes = {}};
    for (const double each : idle_s) sample.nodes.push_back({.items = throughput, .idle_s = each});
    Made made;
    for (const Switch& each : tuner.step(sample)) made.emplace_back(each.edge, each.reason);
    return made;
  }
  Made saturated(double throughput, double cost) { return step(throughput, cost, {0.2, 0, 0.2}); }

  Tuner tuner;
};

Made both(Reason reason) { return {{0, reason}, {1, reason}}; }

TEST(Tuner, LeavesAloneAGraphWhoseSlowestNodeHasIdleTime) {
  EXPECT_EQ(Pipeline().step(10'000, 100, {0.9, 0.3, 0.8}), Made{});
}

TEST(Tuner, LeavesAloneANodeWhoseItemsDwarfTheCostOfBlocking) {
  EXPECT_EQ(Pipeline().saturated(100, 100), Made{});
}

TEST(Tuner, KeepsASwitchThatIsWorthItsPowerAndRollsBackAnyOther) {
  for (const auto& [throughput, cost, kept] :
       {std::tuple{12'000., 119., true}, {12'000, 121, false}, {10'000, 99, false}}) {
    Pipeline pipeline;
    ASSERT_EQ(pipeline.saturated(10'000, 100), both(Reason::bottleneck));
    EXPECT_EQ(pipeline.saturated(throughput, cost), kept ? Made{} : both(Reason::rollback));
  }
}

TEST(Tuner, TriesAgainOnlyAfterTheHold) {
  Pipeline pipeline;
  pipeline.saturated(10'000, 100);
  ASSERT_EQ(pipeline.saturated(10'000, 200), both(Reason::rollback));
  EXPECT_EQ(pipeline.saturated(10'000, 100), Made{});
  EXPECT_EQ(pipeline.saturated(10'000, 100), Made{});
  EXPECT_EQ(pipeline.saturated(10'000, 100), both(Reason::bottleneck));
}

TEST(Tuner, KeepsTheFreeSwitchOfAGrowingInput) {
  Pipeline pipeline({}, false);
  pipeline.saturated(10'000, 100);
  EXPECT_EQ(pipeline.saturated(10'000, 200), (Made{{1, Reason::rollback}}));
}

TEST(Tuner, BlocksOnceBothEndsHaveTheTimeToAbsorbIt) {
  Pipeline pipeline;
  pipeline.saturated(10'000, 100);
  pipeline.saturated(20'000, 110);
  // 20,000 pushes of 27 us need 0.54 s of each producer's time.
  EXPECT_EQ(pipeline.step(20'000, 110, {0.53, 0.53, 0.9}), Made{});
  EXPECT_EQ(pipeline.step(20'000, 110, {0.55, 0.53, 0.9}), (Made{{0, Reason::idle}}));
  EXPECT_EQ(pipeline.step(100, 110, {0.99, 0.99, 0.99}), (Made{{1, Reason::idle}}));
}

TEST(Tuner, KeepsToACap) {
  const CostRule rule{.cost_per_percent = 1, .cap = 150, .hold_s = 9};
  EXPECT_EQ(Pipeline(rule).saturated(10'000, 150), Made{});
  Pipeline over(rule);
  over.saturated(10'000, 100);
  EXPECT_EQ(over.saturated(90'000, 151), both(Reason::rollback));
  Pipeline later(rule);
  later.saturated(10'000, 100);
  EXPECT_EQ(later.saturated(10'100, 149), Made{});
  EXPECT_EQ(later.saturated(10'100, 151), both(Reason::cap));
}

std::vector<bool> slowest_by_walking(std::vector<std::vector<std::size_t>> paths,
                                     const std::vector<Tuner::Link>& links,
                                     const std::vector<double>& busy) {
  std::vector<bool> slowest(busy.size());
  while (!paths.empty()) {
    const std::vector<std::size_t> path = paths.back();
    paths.pop_back();
    const std::size_t before = paths.size();
    for (const Tuner::Link& link : links) {
      if (link.from == path.back()) paths.emplace_back(path).push_back(link.to);
    }
    if (paths.size() != before) continue;
    const double most =
        busy[std::ranges::max(path, {}, [&](std::size_t node) { return busy[node]; })];
    for (const std::size_t node : path) slowest[node] = slowest[node] || busy[node] == most;
  }
  return slowest;
}

TEST(Tuner, FindsTheSlowestNodeOfEveryPathAsWalkingThemAllDoes) {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    Random random(seed);
    std::vector<double> busy(random.between<std::size_t>(1, 9));
    std::vector<Tuner::Link> links;
    std::vector<std::vector<std::size_t>> paths;
    for (std::size_t to = 0; to < busy.size(); ++to) {
      busy[to] = random.between(0, 6);
      const std::size_t before = links.size();
      for (std::size_t from = 0; from < to; ++from) {
        if (random.between(0, 2) == 0) links.push_back({.from = from, .to = to});
      }
      if (links.size() == before) paths.push_back({to});
    }
    const std::vector<bool> slowest = slowest_by_walking(paths, links, busy);
    links.push_back({.from = busy.size() - 1, .to = 0, .feedback = true});
    ASSERT_EQ(Tuner(busy.size(), links, {}, {}).slowest_on_a_path(busy), slowest) << seed;
  }
}

}  // namespace
}  // namespace spb::detail::testing
