// Where the time of an item goes, on a clock that only the test moves.
#include <algorithm>
#include <functional>
#include <numeric>
#include <thread>

#include "fixtures.hpp"

namespace spb::detail::testing {
namespace {

double whole_of(const ResponseSplit& split) {
  double sum = split.backlog + split.fill;
  for (const auto& [wait, reorder, service] : split.stages) sum += wait + reorder + service;
  return sum;
}

TEST(Timing, ASlowOperatorLeavesTheWaitInTheBacklog) {
  Trial trial;
  trial.config.time_operators = true;
  trial.config.rate.emplace(1000);
  trial.cost(3 * kMs);
  ASSERT_TRUE(trial.execute());
  // Item n is due at n ms, and is read at 3n ms.
  const ResponseSplit& split = trial.summary->splits.paced;
  EXPECT_EQ(split.items, 100U);
  EXPECT_DOUBLE_EQ(split.backlog, 2.0 * 4950 * kMs);
  EXPECT_DOUBLE_EQ(split.fill, 0);
  EXPECT_DOUBLE_EQ(split.stages[1].service, 300.0 * kMs);
  EXPECT_EQ(trial.summary->stages[0].wait, Nanos{2} * 4950 * kMs);
}

TEST(Timing, ItemsWaitForTheirBatchToFill) {
  Trial trial;
  trial.config.time_operators = true;
  trial.config.rate.emplace(100);
  trial.config.batches.set_size(4);
  ASSERT_TRUE(trial.execute());
  const ResponseSplit& split = trial.summary->splits.paced;
  EXPECT_DOUBLE_EQ(split.backlog + split.fill, 25.0 * (30 + 20 + 10) * kMs);
  EXPECT_DOUBLE_EQ(split.fill, whole_of(split));
}

TEST(Timing, ABatchThatAnIntervalClosesIsFillingUntilThen) {
  Trial trial;
  trial.config.time_operators = true;
  trial.config.rate.emplace(10);
  trial.config.batches.set_size(4);
  trial.config.batches.set_interval(0.03);
  trial.script.length = 11;
  ASSERT_TRUE(trial.execute());
  EXPECT_DOUBLE_EQ(trial.summary->splits.paced.fill, 10 * 30.0 * kMs);
  EXPECT_EQ(trial.summary->stages[1].wait, 0);
}

TEST(Timing, ReorderingIsTheWaitForAnEarlierBatch) {
  Trial trial;
  trial.config.time_operators = true;
  trial.script.length = 2;
  trial.cost(5 * kMs);
  ASSERT_TRUE(trial.execute([&](Stream& stream) {
    const BatchHandle first = stream.next();
    const BatchHandle second = stream.next();
    stream.operators()[0](*second);
    stream.operators()[0](*first);
    trial.clock.advance(2 * kMs);
    stream.finish(first);
    stream.finish(second);
    stream.next();
  }));
  const ResponseSplit& split = trial.summary->splits.unpaced;
  EXPECT_DOUBLE_EQ(split.stages[1].wait, 5.0 * kMs);
  EXPECT_DOUBLE_EQ(split.stages[2].reorder, 5.0 * kMs);
  EXPECT_DOUBLE_EQ(split.stages[2].wait, 2 * 2.0 * kMs);
  EXPECT_EQ(trial.summary->stages[2].wait, 9 * kMs);
}

TEST(Timing, ThePartsAddUpToTheHistogramsSum) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    Trial trial;
    trial.config.time_operators = true;
    trial.config.seed = seed;
    trial.config.sample = random.between(1U, 3U);
    const bool paced = random.between(0, 2) != 0;
    if (paced) trial.config.rate.emplace(random.real(200, 5000));
    if (paced && random.between(0, 1) == 0) trial.config.arrival = Arrival::poisson;
    trial.config.batches.set_size(random.between<std::size_t>(1, 9));
    if (random.between(0, 1) == 0) trial.config.batches.set_interval(random.real(0.001, 0.01));
    trial.config.limits.warmup = random.between<Nanos>(0, 1) * 10 * kMs;
    trial.script.length = 500;
    trial.script.kinds = {OperatorKind::stateless, OperatorKind::serial};
    const auto pass_time = [&] { trial.clock.advance(random.between<Nanos>(50 * kUs, 500 * kUs)); };
    trial.script.on_read = [&](std::size_t) { pass_time(); };
    trial.script.on_operator = [&](Batch&, std::size_t) { pass_time(); };
    trial.script.on_write = [&](Batch&) { pass_time(); };
    ASSERT_TRUE(trial.execute([&](Stream& stream) {
      for (BatchHandle held = stream.next(); held;) {
        const BatchHandle later = stream.next();
        pass_time();
        process(stream, std::exchange(held, later));
      }
    })) << trial.failure.message;
    const Histogram& times = paced ? trial.response() : trial.latency();
    const ResponseSplits& splits = trial.summary->splits;
    const ResponseSplit& split = paced ? splits.paced : splits.unpaced;
    EXPECT_EQ(split.items, times.count());
    EXPECT_NEAR(whole_of(split) / static_cast<double>(times.sum()), 1, 1e-5);
  }
}

TEST(Timing, TheTimelineIsBoundedAndHasTheSlowestBatches) {
  Random random(1);
  std::vector<Nanos> costs(30'000);
  for (Nanos& each : costs) each = random.between<Nanos>(kUs, kMs);
  Trial trial;
  trial.config.time_operators = true;
  trial.script.length = costs.size();
  trial.script.on_operator = [&](Batch& batch, std::size_t) {
    trial.clock.advance(costs[batch.sequence()]);
  };
  ASSERT_TRUE(trial.execute());

  const std::vector<TimelineCall>& stretch = trial.summary->stretch;
  ASSERT_EQ(stretch.size(), Timeline::kStretchCalls);
  EXPECT_GT(stretch.front().batch, 10'000U);
  EXPECT_NEAR(static_cast<double>(stretch.back().batch - stretch.front().batch), 3333, 1);
  std::vector<Nanos> kept;
  for (const SlowBatch& each : trial.summary->slowest) {
    EXPECT_EQ(each.time, costs[each.path.batch]);
    kept.push_back(each.time);
  }
  std::ranges::sort(kept, std::greater{});
  std::ranges::sort(costs, std::greater{});
  costs.resize(Timeline::kSlowBatches);
  EXPECT_EQ(kept, costs);
}

TEST(Timing, NothingIsKeptUnlessStagesAreTimed) {
  Trial trial;
  ASSERT_TRUE(trial.execute());
  EXPECT_TRUE(trial.summary->stages.empty());
  EXPECT_TRUE(trial.summary->stretch.empty());
  EXPECT_EQ(trial.summary->splits.unpaced.items, 0U);
}

TEST(Timing, ARareSleepIsNoWaitForACore) {
  const std::unique_ptr<Clock> clock = make_clock();
  CoreSampler sampler;
  for (int call = 0; call < 1000; ++call) {
    sampler.begin();
    const Nanos start = clock->now();
    if (call == 500) std::this_thread::sleep_for(std::chrono::milliseconds(100));
    sampler.end(clock->now() - start, 1);
  }
  const CoreTimes times = sampler.estimate();
  if (!times.known) GTEST_SKIP() << "this kernel has no schedstat";
  EXPECT_GT(times.own, 50.0 * kMs);
  EXPECT_LT(times.cpu, 50.0 * kMs);
}

}  // namespace
}  // namespace spb::detail::testing
