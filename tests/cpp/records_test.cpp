// The summary and the trace, on the fake clock.
#include <deque>

#include "fixtures.hpp"

namespace spb::detail::testing {
namespace {

TEST(Records, OverloadShowsInResponseTimeAndNotInLatency) {
  Trial trial;
  trial.script.length = 5000;
  trial.cost(kMs);
  trial.config.rate = Curve(2000);
  ASSERT_TRUE(trial.execute());
  EXPECT_EQ(trial.latency().mean(), kMs);
  EXPECT_EQ(trial.response().mean(), 1'250'750 * kUs);  // the mean of (n + 1) - n / 2 ms
  EXPECT_EQ(trial.summary->arrivals.backlog_max, 2500U);
  EXPECT_EQ(trial.summary->arrivals.backlog_end, 0U);
  EXPECT_EQ(trial.summary->arrivals.lag_end, 2'499'500 * kUs);
}

TEST(Records, PoissonArrivalsGiveTheResponseOfAnMD1Queue) {
  Trial trial;
  trial.config.limits.items = 200'000;
  trial.cost(500 * kUs);
  trial.config.rate = Curve(1000);
  trial.config.arrival = Arrival::poisson;
  ASSERT_TRUE(trial.execute());
  EXPECT_NEAR(trial.response().mean(), 750 * kUs, 10 * kUs);
}

TEST(Records, ClosedArrivalsCountEachDelayFromTheItemBefore) {
  Trial trial;
  trial.script.length = 5;
  trial.script.on_operator = [&](Batch& batch, std::size_t) {
    trial.clock.advance(batch.sequence() == 1 ? 800 * kMs : 150 * kMs);
  };
  trial.config.rate = Curve(2);
  trial.config.arrival = Arrival::closed;
  ASSERT_TRUE(trial.execute());
  EXPECT_EQ(trial.summary->elapsed(), (500 + 800 + 500 + 500 + 150) * kMs);  // lost time stays lost
  EXPECT_EQ(trial.response().count(), 0U);
  EXPECT_FALSE(trial.trace[0].arrival.backlog);
}

TEST(Records, ADurationLeavesABacklogAndATraceOfIt) {
  Trial trial;
  trial.cost(10 * kMs);
  trial.config.rate = Curve(400);
  trial.config.limits.duration = kSec;
  ASSERT_TRUE(trial.execute());
  EXPECT_EQ(trial.summary->items, 100U);
  EXPECT_EQ(trial.summary->arrivals.backlog_end, 300U);
  ASSERT_EQ(trial.trace.size(), 4U);
  for (std::uint64_t i = 0; i < 4; ++i) {
    EXPECT_EQ(trial.trace[i].sink.items, 25U);
    EXPECT_NEAR(trial.trace[i].arrival.target_frequency.value_or(0), 400, 1e-9);
    EXPECT_NEAR(static_cast<double>(trial.trace[i].arrival.backlog.value_or(0)),
                75.0 * static_cast<double>(i + 1), 1);
  }
}

TEST(Records, ALateWakeUpIsNoBacklog) {
  Trial trial;
  trial.clock.lateness = 5 * kMs;
  trial.config.rate = Curve(1000);
  trial.config.batches.set_size(500);
  trial.config.limits.duration = kSec;
  ASSERT_TRUE(trial.execute());
  EXPECT_EQ(trial.summary->items, 1000U);
  EXPECT_EQ(trial.summary->arrivals.backlog_end, 0U);
}

TEST(Records, TheTraceKeepsIdleIntervalsAndALastShorterOne) {
  Trial trial;
  trial.script.length = 2;
  trial.cost(100 * kMs);
  trial.config.rate = Curve(1);
  ASSERT_TRUE(trial.execute());
  std::vector<std::uint64_t> items;
  for (const TraceRow& row : trial.trace) {
    items.push_back(row.sink.items);
    EXPECT_EQ(row.sink.latency_mean_ns.has_value(), row.sink.items != 0);
  }
  ASSERT_EQ(items, (std::vector<std::uint64_t>{1, 0, 0, 0, 1}));
  EXPECT_EQ(trial.trace.back().sink.end, 1100 * kMs);
  EXPECT_EQ(trial.trace.back().sink.length, 100 * kMs);
}

TEST(Records, EachIntervalHoldsTheIntegralOfThePattern) {
  for (std::uint64_t seed = 0; seed < 40; ++seed) {
    Random random(seed);
    const Curve curve(random.pattern(3000));
    Trial trial;
    trial.cost(1);
    trial.config.rate = curve;
    trial.config.limits.duration = 3 * kSec;
    ASSERT_TRUE(trial.execute());
    ASSERT_EQ(trial.trace.size(), 12U);
    for (const TraceRow& row : trial.trace) {
      const double end = to_seconds(row.sink.end);
      const double due = curve.integral(end) - curve.integral(end - 0.25);
      ASSERT_NEAR(static_cast<double>(row.sink.items), due, 1) << seed;
      ASSERT_NEAR(row.arrival.target_frequency.value_or(-1), due / 0.25, 1e-6) << seed;
    }
  }
}

TEST(Records, WarmUpLeavesTheSummaryAndStaysInTheTrace) {
  Trial trial;
  trial.script.on_operator = [&](Batch& batch, std::size_t) {
    trial.clock.advance(batch.first_item() < 10 ? 50 * kMs : 10 * kMs);
  };
  trial.config.limits.warmup = 500 * kMs;
  trial.config.time_operators = true;
  ASSERT_TRUE(trial.execute());
  EXPECT_EQ(trial.summary->warmup_items, 10U);
  EXPECT_EQ(trial.summary->batches, 90U);
  EXPECT_EQ(trial.summary->elapsed(), 900 * kMs);
  EXPECT_EQ(trial.latency().max(), 10 * kMs);
  EXPECT_EQ(trial.summary->stages[1].per_batch.sum(), Wide{900} * kMs);
  EXPECT_EQ(trial.trace[0].sink.latency_mean_ns, 50.0 * kMs);
}

TEST(Records, WarmUpBatchesInTheQueuesDoNotLowerTheThroughput) {
  Trial trial;
  trial.cost(10 * kMs);
  trial.config.limits.duration = 2 * kSec;
  trial.config.limits.warmup = kSec;
  ASSERT_TRUE(trial.execute([](Stream& stream) {
    std::deque<BatchHandle> queue;
    do {
      while (queue.size() < 100) queue.push_back(stream.next());
      if (queue.front()) process(stream, queue.front());
      queue.pop_front();
    } while (queue.front());
  }));
  EXPECT_EQ(trial.summary->items, 100U);
  EXPECT_EQ(trial.summary->elapsed(), kSec);
}

TEST(Records, ABacklogThatClearsWithinTheWarmUpIsLeftOut) {
  Trial trial;
  trial.cost(kMs);
  trial.config.rate = Curve({.shape = Shape::decreasing, .period_s = 1, .min = 100, .max = 3000});
  trial.config.limits.duration = 4 * kSec;
  trial.config.limits.warmup = 3 * kSec;
  ASSERT_TRUE(trial.execute());
  EXPECT_EQ(trial.summary->arrivals.backlog_max, 0U);
  EXPECT_EQ(trial.summary->arrivals.lag_max, 0);
  EXPECT_GT(trial.trace.front().arrival.backlog.value_or(0), 100U);  // There was one to leave out.
}

TEST(Records, ClosedArrivalsCountTheTimeLostAtTheEnd) {
  Trial trial;
  trial.cost(3 * kSec);
  trial.config.rate = Curve(10);
  trial.config.arrival = Arrival::closed;
  trial.config.limits.duration = kSec;
  ASSERT_TRUE(trial.execute());
  EXPECT_EQ(trial.summary->arrivals.closed_slip, 900 * kMs);
}

TEST(Records, ARunThatEndsInItsWarmUpSaysSo) {
  Trial trial;
  trial.config.limits.warmup = kSec;
  EXPECT_FALSE(trial.execute());
  EXPECT_NE(trial.failure.message.find("warm-up"), std::string::npos);
}

TEST(Records, EachStageHasItsOwnTime) {
  Trial trial;
  trial.script.kinds.assign(2, OperatorKind::stateless);
  trial.script.on_read = [&](std::size_t) { trial.clock.advance(kMs); };
  trial.script.on_operator = [&](Batch&, std::size_t position) {
    trial.clock.advance(position == 0 ? 2 * kMs : 3 * kMs);
  };
  trial.script.on_write = [&](Batch&) { trial.clock.advance(4 * kMs); };
  trial.config.time_operators = true;
  trial.config.batches.set_size(4);
  ASSERT_TRUE(trial.execute());
  ASSERT_EQ(trial.summary->stages.size(), 4U);
  for (std::size_t i = 0; i < 4; ++i) {
    EXPECT_EQ(trial.summary->stages[i].per_batch.mean(), static_cast<double>(i + 1) * kMs);
    EXPECT_EQ(trial.summary->stages[i].items, 100U);
  }
  EXPECT_EQ(trial.latency().mean(), 10 * kMs);  // the stamp is taken before the read
}

TEST(Records, AnInputOfUnknownLengthEndsCleanlyInsideABatch) {
  for (unsigned variant = 0; variant < 8; ++variant) {
    SCOPED_TRACE(variant);
    Trial trial;
    trial.script.knows_length = false;
    trial.script.announces_end = (variant & 1U) != 0;
    if ((variant & 2U) != 0) trial.config.rate = Curve(1000);
    trial.config.batches.set_size((variant & 4U) != 0 ? 50 : 70);
    trial.cost(10 * kMs);
    ASSERT_TRUE(trial.execute()) << trial.failure.message;
    EXPECT_EQ(trial.script.positions, counting_to(100));
    if (trial.config.rate) {
      EXPECT_EQ(trial.response().max(),
                trial.summary->to.time - (static_cast<Nanos>(trial.script.sizes[0]) * kMs));
    }
  }
}

TEST(Records, AnEmptyInputIsRefusedAndDoesNotLoop) {
  for (const std::uint64_t items : {kUnlimited, std::uint64_t{5}}) {
    Trial trial;
    trial.script.length = 0;
    trial.config.limits.items = items;
    EXPECT_FALSE(trial.execute());
    EXPECT_EQ(trial.failure.kind, Failure::Kind::bad_input);
  }
}

TEST(Records, AScheduleThatCannotDeliverIsRefused) {
  for (const Arrival arrival : {Arrival::fixed, Arrival::poisson, Arrival::closed}) {
    Trial trial;
    trial.config.arrival = arrival;
    trial.config.rate = Curve({.shape = Shape::decreasing, .period_s = 1, .min = 0, .max = 50});
    EXPECT_FALSE(trial.execute());
    EXPECT_EQ(trial.failure.kind, Failure::Kind::bad_input);
    EXPECT_TRUE(trial.script.sizes.empty());  // at once
  }
}

}  // namespace
}  // namespace spb::detail::testing
