// Steering a stream while it runs.
#include <cmath>
#include <thread>

#include "fixtures.hpp"

namespace spb::detail::testing {
namespace {

/// Drives a stream in turn, calling `steer` with the number of each batch that has finished.
DriveStream with_control(std::function<void(Stream&, std::uint64_t)> control) {
  return [control = std::move(control)](Stream& stream) {
    while (const BatchHandle batch = stream.next()) {
      process(stream, batch);
      control(stream, batch.sequence());
    }
  };
}

TEST(Control, ThePapersListing1RaisesTheRateWithEachItem) {
  Trial trial;
  ASSERT_TRUE(trial.execute([](Stream& stream) {
    stream.set_frequency(10);
    with_control([](Stream& live, std::uint64_t) {
      live.set_frequency(live.frequency().value_or(0) + 0.5);
    })(stream);
  }));
  double expected_s = 0;
  for (int n = 1; n < 100; ++n) expected_s += 1 / (10 + (0.5 * n));
  EXPECT_NEAR(to_seconds(trial.summary->elapsed()), expected_s, 1e-6);
}

TEST(Control, PacingStartsAndEndsMidRun) {
  Trial trial;
  trial.cost(kMs);
  ASSERT_TRUE(trial.execute(with_control([](Stream& stream, std::uint64_t done) {
    if (done == 49) stream.set_frequency(100);
    if (done == 59) stream.set_unpaced();
    EXPECT_EQ(stream.frequency().has_value(), done >= 49 && done < 59);
  })));
  EXPECT_EQ(trial.response().count(), 10U);
  EXPECT_EQ(trial.response().max(), kMs);
  EXPECT_EQ(trial.summary->elapsed(), (50 + 91 + 40) * kMs);
}

TEST(Control, APatternsTimeStartsAtTheCall) {
  Trial trial;
  trial.script.length = 4;
  trial.config.rate = Curve(1 / 0.7);
  ASSERT_TRUE(trial.execute(with_control([](Stream& stream, std::uint64_t done) {
    if (done == 1)
      stream.set_frequency_pattern({.shape = Shape::binary, .period_s = 2, .min = 0, .max = 10});
  })));
  EXPECT_NEAR(to_seconds(trial.summary->elapsed()), 0.7 + 1 + 0.2, 1e-8);
}

TEST(Control, BatchingChangesFromTheNextBatchOn) {
  Trial trial;
  trial.script.length = 20;
  ASSERT_TRUE(trial.execute(with_control([](Stream& stream, std::uint64_t done) {
    if (done == 2) stream.set_batch_size(3);
    if (done == 3) stream.set_batch_pattern({.shape = Shape::binary, .min = 5, .max = 9});
    if (done == 4) stream.set_batch_auto(2);
    if (done == 5) {
      stream.set_batch_size(100);
      stream.set_batch_interval(0.035);
      stream.set_frequency(100);
      EXPECT_EQ(stream.batch_size(), 100U);
      EXPECT_DOUBLE_EQ(stream.batch_interval_s(), 0.035);
    }
  })));
  EXPECT_EQ(trial.script.sizes, (std::vector<std::size_t>{1, 1, 1, 3, 5, 2, 4, 3}));
}

TEST(Control, ReadingsCoverTheirWindowAlone) {
  Trial trial;
  trial.script.length = 70'000;
  trial.script.on_operator = [&](Batch& batch, std::size_t) {
    trial.clock.advance(batch.first_item() < 69'900 ? kMs : 4 * kMs);
  };
  ASSERT_TRUE(trial.execute([&](Stream& stream) {
    EXPECT_FALSE(stream.instant(1).latency_ms);
    drive_sequentially(stream);
    EXPECT_DOUBLE_EQ(stream.elapsed_s(), 70.3);
    const Reading recent = stream.instant(0.199);
    EXPECT_EQ(recent.items, 50U);
    EXPECT_DOUBLE_EQ(recent.latency_ms.value_or(0), 4);
    EXPECT_FALSE(recent.response_ms);
    EXPECT_NEAR(stream.instant(60).throughput, 59'700 / 60.0, 0.1);
    EXPECT_NEAR(stream.instant(65.3).throughput, 65'000 / 65.3, 0.1);
    EXPECT_EQ(stream.instant(3600).items, 70'000U);
    EXPECT_DOUBLE_EQ(stream.average().latency_ms.value_or(0), 70'300 / 70'000.0);
    trial.clock.advance(kSec);
    EXPECT_EQ(stream.instant(0.5).throughput, 0);
  }));
}

TEST(Control, TheBacklogCanBeRead) {
  Trial trial;
  trial.cost(10 * kMs);
  trial.config.rate = Curve(300);
  ASSERT_TRUE(trial.execute(with_control([](Stream& stream, std::uint64_t done) {
    EXPECT_EQ(stream.backlog(), std::min<std::uint64_t>((3 * (done + 1)) + 1, 100) - (done + 1));
  })));
}

TEST(Control, ItemsReadUnpacedCountTowardTheLimit) {
  Trial trial;
  trial.config.batches.set_size(3);
  ASSERT_TRUE(trial.execute(with_control([&](Stream& stream, std::uint64_t done) {
    if (done != 29) return;
    stream.set_frequency_pattern(
        {.shape = Shape::decreasing, .max = 30});  // 16 items, and 10 are left
    trial.clock.advance(5 * kSec);
    EXPECT_EQ(stream.backlog(), 10U);
  })));
  EXPECT_EQ(trial.script.positions, counting_to(100));
}

TEST(Control, ABadValueThrowsAndChangesNothing) {
  Trial trial;
  trial.config.rate = Curve(10);
  ASSERT_TRUE(trial.execute([](Stream& stream) {
    EXPECT_THROW(stream.set_frequency(0), InputError);
    EXPECT_THROW(stream.set_batch_size(0), InputError);
    EXPECT_THROW(stream.set_batch_interval(std::nan("")), InputError);
    EXPECT_THROW(stream.set_batch_pattern({.min = 0, .max = 5}), InputError);
    EXPECT_THROW((void)stream.instant(0), InputError);
    EXPECT_THROW(stream.set_frequency_pattern({.shape = Shape::decreasing, .max = 5}), InputError);
    drive_sequentially(stream);
  }));
  EXPECT_EQ(trial.summary->elapsed(), 9900 * kMs);
}

TEST(Control, AChangeFromAnotherThreadWakesASleepingSource) {
  Trial trial;
  trial.use_real_clock();
  trial.config.rate = Curve(1e-5);  // without the change, this test would take months
  ASSERT_TRUE(trial.execute([](Stream& stream) {
    const std::jthread controller([&] {
      while (stream.average().items == 0) std::this_thread::yield();
      stream.set_frequency(1e6);
    });
    drive_sequentially(stream);
  }));
  EXPECT_EQ(trial.summary->items, 100U);
}

TEST(Control, RandomChangesFromOtherThreadsLoseNothing) {
  for (const Arrival arrival : {Arrival::fixed, Arrival::poisson, Arrival::closed}) {
    Trial trial;
    trial.use_real_clock();
    trial.config.arrival = arrival;
    trial.config.limits.items = 60'000;
    trial.config.limits.trace_interval = kMs;
    ASSERT_TRUE(trial.execute([](Stream& stream) {
      const std::jthread controller([&](const std::stop_token& stop) {
        for (Random random(1); !stop.stop_requested(); std::this_thread::yield()) {
          const int choice = random.between(0, 7);
          if (choice == 0) stream.set_frequency(random.real(1e5, 1e7));
          if (choice == 1)
            stream.set_frequency_pattern({.period_s = 0.001, .min = 1e5, .max = 1e7});
          if (choice == 2) stream.set_unpaced();
          if (choice == 3) stream.set_batch_size(random.between<std::size_t>(1, 30));
          if (choice == 4) stream.set_batch_auto(16);
          if (choice == 5) stream.set_batch_interval(random.real(0, 1e-4));
          if (choice == 6) {
            ASSERT_LE(stream.instant(0.01).items, 60'000U);
          }
          if (choice == 7) {
            ASSERT_LE(stream.backlog(), 60'000U);
          }
        }
      });
      drive_sequentially(stream);
    })) << trial.failure.message;
    EXPECT_EQ(trial.script.positions, counting_to(60'000, 100));
    std::uint64_t traced = 0;
    for (const TraceRow& row : trial.trace) traced += row.sink.items;
    EXPECT_EQ(traced, 60'000U);
  }
}

TEST(Control, TellsAChangeAfterTheFirstReadFromARepeat) {
  for (const std::size_t later : {2U, 5U}) {
    Trial trial;
    ASSERT_TRUE(trial.execute([&](Stream& stream) {
      stream.set_batch_size(2);
      process(stream, stream.next());
      stream.set_batch_size(later);
      drive_sequentially(stream);
    }));
    EXPECT_EQ(trial.summary->preset.changed_later, later != 2);
  }
}

}  // namespace
}  // namespace spb::detail::testing
