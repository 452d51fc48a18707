// Whole sequential runs on the fake clock, against formulas and an item-by-item model.
#include <cmath>
#include <numeric>

#include "fixtures.hpp"

namespace spb::detail::testing {
namespace {

using Sizes = std::vector<std::size_t>;

TEST(Batching, BySizeLatencyIncludesTheWaitToFill) {
  Trial trial;
  trial.script.length = 25;
  trial.config.rate = Curve(100);
  trial.config.batches.set_size(10);
  ASSERT_TRUE(trial.execute());
  EXPECT_EQ(trial.script.sizes, (Sizes{10, 10, 5}));
  EXPECT_EQ(trial.latency().sum(), Wide{450 + 450 + 100} * kMs);
  EXPECT_EQ(trial.latency().max(), 90 * kMs);
  EXPECT_EQ(trial.summary->elapsed(), 240 * kMs);  // the rate counts items, not batches
}

TEST(Batching, AnIntervalClosesOnTimeWhenNoFurtherItemIsDue) {
  Trial trial;
  trial.script.length = 3;
  trial.config.rate = Curve(0.1);
  trial.config.batches.set_interval(0.25);
  ASSERT_TRUE(trial.execute());
  EXPECT_EQ(trial.script.sizes, (Sizes{1, 1, 1}));
  EXPECT_EQ(trial.latency().sum(),
            Wide{500} * kMs);  // the end of the input closes the last at once
}

TEST(Batching, AnIntervalHoldsTheSameItemsHoweverSlowThePipeline) {
  for (const Nanos cost : {Nanos{0}, 3 * kMs, 50 * kMs}) {
    Trial trial;
    trial.script.length = 35;
    trial.cost(cost);
    trial.clock.lateness = 40;
    trial.config.rate = Curve(100);
    trial.config.batches.set_interval(0.1);
    ASSERT_TRUE(trial.execute());
    EXPECT_EQ(trial.script.sizes, (Sizes{10, 10, 10, 5}));
  }
}

TEST(Batching, WithBothTheFirstLimitReachedCloses) {
  Trial trial;
  trial.config.limits.duration = 2 * kSec;
  trial.config.rate = Curve({.shape = Shape::binary, .period_s = 2, .min = 4, .max = 20});
  trial.config.batches.set_size(5);
  trial.config.batches.set_interval(0.5);
  ASSERT_TRUE(trial.execute());
  EXPECT_EQ(trial.script.sizes, (Sizes{2, 2, 5, 5, 5, 5}));
}

TEST(Batching, AnUnpacedIntervalIsKeptToOnePercent) {
  Trial trial;
  trial.script.length = 100'000;
  trial.script.on_read = [&](std::size_t count) {
    trial.clock.advance(static_cast<Nanos>(count) * kUs);
  };
  trial.config.batches.set_interval(0.01);
  ASSERT_TRUE(trial.execute());
  trial.script.sizes.pop_back();
  ASSERT_EQ(trial.script.sizes.size(), 9U);
  for (const std::size_t size : trial.script.sizes)
    EXPECT_NEAR(static_cast<double>(size), 10'050, 50);
}

TEST(Batching, AnIntervalAloneStopsAtItsCap) {
  Trial trial;
  trial.config.batches = BatchRule(40);
  trial.config.batches.set_interval(1);
  ASSERT_TRUE(trial.execute());
  EXPECT_EQ(trial.script.sizes, (Sizes{40, 40, 20}));
}

TEST(Batching, APatternSetsTheSizeWhenABatchOpens) {
  Trial trial;
  trial.script.length = 40;
  trial.script.on_write = [&](Batch&) { trial.clock.advance(kSec); };
  trial.config.batches.set_pattern({.shape = Shape::increasing, .period_s = 4, .min = 1, .max = 9},
                                   0);
  ASSERT_TRUE(trial.execute());
  EXPECT_EQ(trial.script.sizes, (Sizes{1, 3, 5, 7, 9, 9, 6}));
}

TEST(Batching, AutoTakesWhatIsDueUpToItsCap) {
  Trial trial;
  trial.script.length = 31;
  trial.cost(2 * kMs);
  trial.config.rate = Curve(1000);
  trial.config.batches.set_auto(8);
  ASSERT_TRUE(trial.execute());
  EXPECT_EQ(trial.script.sizes, (Sizes{1, 2, 4, 8, 8, 8}));
}

TEST(Batching, AutoNeverWaitsToFill) {
  Trial trial;
  trial.config.rate = Curve(1000);
  trial.config.batches.set_auto(8);
  ASSERT_TRUE(trial.execute());
  EXPECT_EQ(trial.script.sizes, Sizes(100, 1));
  EXPECT_EQ(trial.response().max(), 0);
}

TEST(Batching, AHugeBatchTakesFewReadsAndKeepsItsTimes) {
  Trial trial;
  int reads = 0;
  trial.script.length = 200'001;
  trial.script.on_read = [&](std::size_t) { ++reads; };
  trial.config.rate = Curve(1e6);
  trial.config.batches.set_size(200'001);
  ASSERT_TRUE(trial.execute());
  EXPECT_LT(reads, 10'000);
  EXPECT_EQ(trial.summary->elapsed(), 200 * kMs);
  EXPECT_EQ(trial.response().mean(), 100 * kMs);
  EXPECT_NEAR(trial.latency().mean(), 100 * kMs, 100 * kUs);
  EXPECT_EQ(trial.summary->arrivals.backlog_max, 0U);
}

struct Model {
  Sizes sizes;
  std::vector<Nanos> latency, response;
};

/// A sequential pipeline, one item at a time.
Model simulate(const std::vector<Nanos>& due, std::size_t size, Nanos interval, Nanos cost,
               Nanos warmup) {
  Model model;
  Nanos free = 0;
  for (std::size_t first = 0, end = 0; first < due.size(); first = end) {
    const Nanos closes = interval != 0 ? due[first] + interval : kNever;
    while (end < due.size() && end - first < size && due[end] < closes) ++end;
    const Nanos closed = end - first == size || end == due.size() ? due[end - 1] : closes;
    const Nanos done = std::max(free, closed) + (cost * static_cast<Nanos>(end - first));
    for (std::size_t i = first; i < end; ++i) {
      if (due[i] < warmup) continue;
      model.latency.push_back(done - std::max(due[i], free));
      model.response.push_back(done - due[i]);
    }
    model.sizes.push_back(end - first);
    free = done;
  }
  return model;
}

void expect_same(const Histogram& found, std::vector<Nanos> times) {
  ASSERT_EQ(found.count(), times.size());
  std::ranges::sort(times);
  const auto count = static_cast<double>(times.size());
  EXPECT_NEAR(found.mean(), std::accumulate(times.begin(), times.end(), 0.0) / count, 2);
  EXPECT_NEAR(static_cast<double>(found.max()), static_cast<double>(times.back()), 2);
  for (const std::size_t permille : {500U, 900U, 990U, 999U}) {
    const auto exact = static_cast<double>(times[(((times.size() * permille) + 999) / 1000) - 1]);
    EXPECT_NEAR(found.quantile(static_cast<double>(permille) / 1000), exact, 4 + (exact * 0.005));
  }
}

TEST(Batching, AgreesWithAnItemByItemModel) {
  for (std::uint64_t seed = 0; seed < 250; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    TimePattern pattern = random.pattern(2000);
    if (pattern.shape == Shape::decreasing) pattern.min += 10;
    Trial trial;
    trial.config.rate = seed % 4 == 0 ? Curve(pattern.max) : Curve(pattern);
    trial.config.arrival = seed % 3 == 0 ? Arrival::poisson : Arrival::fixed;
    trial.config.seed = seed;
    trial.config.limits.items = random.between<std::uint64_t>(1, 1500);
    std::vector<Nanos> due(trial.config.limits.items);
    Schedule schedule(trial.config.arrival, seed, trial.config.rate);
    for (std::size_t i = 0; i < due.size(); ++i) due[i] = schedule.peek_due(i);

    const auto size = random.between<std::size_t>(1, 60);
    const Nanos interval = seed % 2 == 0 ? 0 : random.between(kMs, 60 * kMs);
    const auto cost = random.between<Nanos>(0, 2 * kMs);
    trial.config.limits.warmup = seed % 5 < 3 ? 0 : random.between<Nanos>(0, due.back());
    trial.config.batches.set_size(size);
    trial.config.batches.set_interval(to_seconds(interval));
    trial.cost(cost);
    ASSERT_TRUE(trial.execute()) << trial.failure.message;

    const Model model = simulate(due, size, interval, cost, trial.config.limits.warmup);
    ASSERT_EQ(trial.script.sizes, model.sizes);
    ASSERT_EQ(trial.script.positions, counting_to(due.size(), trial.script.length));
    expect_same(trial.latency(), model.latency);
    expect_same(trial.response(), model.response);
    EXPECT_EQ(trial.summary->bytes_in, 10 * model.latency.size());
  }
}

}  // namespace
}  // namespace spb::detail::testing
