// The parts that keep the harness's cost low must count, time and exclude as the plain ones do.
#include <set>
#include <thread>

#include "fixtures.hpp"

namespace spb::detail::testing {
namespace {

template <class Lock>
void expect_exclusion() {
  BiasedLock<Lock> lock;
  std::uint64_t count = 0;  // This is plain, so that ThreadSanitizer sees a lock that fails.
  const auto add = [&](int times) {
    for (int i = 0; i < times; ++i) {
      const InlineGuard guard(lock);
      ++count;
    }
  };
  constexpr int kVisits = 10;
  constexpr int kBetweenVisits = 20'000;
  std::atomic<int> visits_due{0};
  {
    const std::jthread visitor([&] {
      for (int visit = 0; visit < kVisits; ++visit) {
        visits_due.wait(visit);
        add(100);
      }
    });
    for (int visit = 0; visit < kVisits; ++visit) {
      add(kBetweenVisits / 2);
      ++visits_due;
      visits_due.notify_one();
      add(kBetweenVisits / 2);
    }
  }
  EXPECT_EQ(count, kVisits * (kBetweenVisits + 100));
}

TEST(BiasedLock, ExcludesAThreadThatComesWhileAnotherHasTheBias) {
  expect_exclusion<SpinLock>();
  expect_exclusion<FutexLock>();
}

TEST(SlotPool, NeverHandsOutASlotInUseAndKeepsOnlyASmallReserve) {
  for (const std::size_t most : {1U, 5U, 300U, 6000U}) {
    Script script;
    Scripted application(script);
    const auto pool = std::make_unique<SlotPool>(application);
    SlotPool::AcquireCursor acquiring;
    SlotPool::ReleaseCursor releasing;
    std::set<Slot*> in_use;
    std::set<Slot*> all;
    Random random(most);
    for (int round = 0; round < 6; ++round) {
      while (in_use.size() < most) {
        Slot* slot = &pool->acquire(acquiring);
        ASSERT_TRUE(in_use.insert(slot).second);
        all.insert(slot);
      }
      const std::size_t kept = round % 2 == 0 ? 0 : random.between<std::size_t>(0, most);
      while (in_use.size() > kept)
        pool->release(*in_use.extract(in_use.begin()).value(), releasing);
    }
    EXPECT_LE(all.size(), most + (most < 64 ? 0 : most / 15));
  }
}

TEST(Sampling, TimesEveryNthBatchAndCountsAll) {
  for (const bool paced : {false, true}) {
    Trial trial;
    trial.script.length = 1003;
    trial.config.sample = 10;
    if (paced) trial.config.rate.emplace(1e6);
    // Item n takes n + 1 microseconds, so the sum of the latencies says which items were timed.
    trial.script.on_operator = [&](Batch& batch, std::size_t) {
      trial.clock.advance(static_cast<Nanos>(batch.first_item() + 1) * kUs);
    };
    ASSERT_TRUE(trial.execute()) << trial.failure.message;
    EXPECT_EQ(trial.summary->items, 1003U);
    EXPECT_EQ(trial.summary->batches, 1003U);
    EXPECT_EQ(trial.summary->elapsed(), 1003 * 1004 / 2 * kUs);
    EXPECT_EQ(trial.latency().count(), 101U);
    EXPECT_EQ(trial.latency().sum(), 101 * (1 + 1001) / 2 * kUs);
    EXPECT_EQ(trial.response().count(), paced ? 101U : 0U);
    std::uint64_t traced = 0;
    for (const TraceRow& row : trial.trace) traced += row.sink.items;
    EXPECT_EQ(traced, 1003U);
    EXPECT_EQ(trial.script.positions, counting_to(1003));
  }
}

TEST(Sampling, StartsAtTheFirstBatchPastTheWarmUp) {
  Trial trial;
  trial.cost(kMs);
  trial.config.sample = 1000;
  trial.config.limits.warmup = 30 * kMs;
  ASSERT_TRUE(trial.execute()) << trial.failure.message;
  EXPECT_EQ(trial.summary->items, 70U);
  EXPECT_EQ(trial.summary->warmup_items, 30U);
  EXPECT_EQ(trial.summary->elapsed(), 70 * kMs);
  EXPECT_EQ(trial.latency().count(), 1U);
}

TEST(Sampling, StillChecksBatchesThatAreNotTimed) {
  Trial trial;
  trial.config.sample = 50;
  EXPECT_FALSE(trial.execute([](Stream& stream) {
    while (const BatchHandle batch = stream.next())
      batch.sequence() == 7 ? stream.finish(batch) : process(stream, batch);
  }));
  EXPECT_TRUE(mentions(trial.failure.message, "batch 7 after 0 of its 1 operators"));
}

TEST(Sampling, TheDurationEndsARunBetweenTwoSamples) {
  Trial trial;
  trial.use_real_clock();
  trial.config.sample = 1'000'000'000;
  trial.config.limits.duration = 20 * kMs;
  trial.config.limits.items = 100'000;
  trial.script.on_operator = [](Batch&, std::size_t) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  };
  ASSERT_TRUE(trial.execute()) << trial.failure.message;
  EXPECT_LT(trial.summary->items, 10'000U);
}

/// Runs a source whose items take a millisecond each to read, for 25.5 ms.
std::vector<std::size_t> sizes_with_slow_reads(const auto& configure) {
  Trial trial;
  trial.config.limits.duration = (25 * kMs) + (kMs / 2);
  trial.script.on_read = [&](std::size_t count) {
    trial.clock.advance(static_cast<Nanos>(count) * kMs);
  };
  configure(trial.config);
  EXPECT_TRUE(trial.execute()) << trial.failure.message;
  return trial.script.sizes;
}

TEST(Duration, ClosesABatchThatIsStillFilling) {
  const std::vector<std::size_t> all_in_one{26};
  EXPECT_EQ(sizes_with_slow_reads([](StreamConfig& x) { x.batches.set_size(100); }), all_in_one);
  EXPECT_EQ(sizes_with_slow_reads([](StreamConfig& x) { x.batches.set_auto(100); }), all_in_one);
  EXPECT_EQ(sizes_with_slow_reads([](StreamConfig& x) { x.batches.set_size(4); }),
            (std::vector<std::size_t>{4, 4, 4, 4, 4, 4, 2}));
  const auto sampled = [](StreamConfig& config) {
    config.batches.set_size(4);
    config.sample = 1000;
  };
  EXPECT_EQ(sizes_with_slow_reads(sampled).back(), 2U);
  const auto overloaded = [](StreamConfig& config) {
    config.batches.set_size(100);
    config.rate.emplace(1e6);
  };
  EXPECT_EQ(sizes_with_slow_reads(overloaded), all_in_one);
}

TEST(Duration, ASourceThatWakesAfterTheEndKeepsToTheBatchSize) {
  Trial trial;
  trial.config.limits.duration = 10 * kMs;
  trial.config.batches.set_size(3);
  trial.config.rate.emplace(1000);
  trial.clock.lateness = 20 * kMs;
  trial.script.on_read = [&](std::size_t) { trial.clock.advance(kUs); };
  ASSERT_TRUE(trial.execute()) << trial.failure.message;
  EXPECT_EQ(trial.script.sizes, (std::vector<std::size_t>{2}));
}

}  // namespace
}  // namespace spb::detail::testing
