// PPIs and applications that misbehave must never give a result.
#include <stdexcept>
#include <thread>

#include "fixtures.hpp"

namespace spb::detail::testing {
namespace {

void expect_wrong(const DriveStream& drive, const std::string& words,
                  OperatorKind kind = OperatorKind::stateless) {
  Trial trial;
  trial.script.kinds = {kind, OperatorKind::stateless};
  EXPECT_FALSE(trial.execute(drive));
  EXPECT_EQ(trial.failure.kind, Failure::Kind::wrong_output);
  EXPECT_NE(trial.failure.message.find(words), std::string::npos) << trial.failure.message;
}

void swap_first_two(Stream& stream) {
  const BatchHandle first = stream.next();
  process(stream, stream.next());
  process(stream, first);
  drive_sequentially(stream);
}

TEST(Checks, ALostBatch) {
  expect_wrong(
      [](Stream& stream) {
        while (const BatchHandle batch = stream.next()) {
          if (batch.sequence() != 99) process(stream, batch);
        }
      },
      "100 went in and 99 came out");
}

TEST(Checks, APpiThatStopsEarly) {
  expect_wrong([](Stream& stream) { process(stream, stream.next()); },
               "before the end of the stream");
  expect_wrong([](Stream&) {}, "before the end of the stream");
}

TEST(Checks, ASecondFinishEvenAfterTheBatchWasRecycled) {
  expect_wrong(
      [](Stream& stream) {
        const BatchHandle first = stream.next();
        process(stream, first);
        EXPECT_EQ(stream.next().get(), first.get());
        stream.finish(first);
      },
      "batch 0 twice");
  expect_wrong([](Stream& stream) { stream.finish({}); }, "empty batch handle");
}

TEST(Checks, OrderAtTheSinkAndAtASerialOperator) {
  expect_wrong(swap_first_two, "batch 1 before batch 0");
  expect_wrong(swap_first_two, "Op0 out of order", OperatorKind::serial);
  expect_wrong(swap_first_two, "Op0 out of order", OperatorKind::keyed);
  Trial unordered;
  unordered.script.ordered = false;
  EXPECT_TRUE(unordered.execute(swap_first_two));
}

TEST(Checks, AnOperatorThatIsSkippedRepeatedOrEarly) {
  const auto calling = [](const std::vector<std::size_t>& order) {
    return [order](Stream& stream) {
      const BatchHandle batch = stream.next();
      for (const std::size_t index : order) stream.operators()[index](*batch);
      stream.finish(batch);
    };
  };
  expect_wrong(calling({0}), "after 1 of its 2 operators");
  expect_wrong(calling({0, 0}), "Op0 twice");
  expect_wrong(calling({1, 0}), "Op1 twice, or before");
}

TEST(Checks, ASerialOperatorHasOneReplica) {
  Trial trial;
  trial.script.kinds = {OperatorKind::serial};
  EXPECT_FALSE(trial.execute([](Stream& stream) { (void)stream.operators()[0].replica(1); }));
  EXPECT_NE(trial.failure.message.find("not replicable"), std::string::npos);
}

TEST(Checks, AnExceptionOfAnyTypeEndsTheStreamAndNamesItsStage) {
  Trial trial;
  trial.config.limits.items = kUnlimited - 1;
  trial.script.on_operator = [](Batch& batch, std::size_t) {
    if (batch.sequence() == 3) throw 42;  // NOLINT(bugprone-std-exception-baseclass)
  };
  EXPECT_FALSE(trial.execute());
  EXPECT_EQ(trial.failure.message, "the operator Op0 threw something that is not a std::exception");
  EXPECT_EQ(trial.script.positions, counting_to(3));
}

TEST(Checks, StopWakesTheSourceAndKeepsTheTrace) {
  Trial trial;
  trial.config.rate = Curve(1e-5);
  const auto clock = make_clock();
  detail::Run run({trial.config}, *clock);
  const std::jthread stopper([&] {
    while (run.poll().items == 0) std::this_thread::yield();
    run.stop();
  });
  EXPECT_EQ(
      run.execute([&](std::size_t) { return std::make_unique<Scripted>(trial.script); },
                  [](std::span<Stream* const> streams) { drive_sequentially(*streams.front()); }),
      nullptr);
  EXPECT_EQ(run.failure().value_or(trial.failure).kind, Failure::Kind::stopped);
  EXPECT_FALSE(run.poll().rows.whole.empty());
}

TEST(Checks, ThreadsThatAllReadAndFinishGetDisjointItems) {
  Trial trial;
  trial.use_real_clock();
  trial.script.ordered = false;
  trial.script.length = 30'000;
  trial.config.settings.nthreads = 4;
  trial.config.batches.set_size(3);
  ASSERT_TRUE(trial.execute([](Stream& stream) {
    std::vector<std::jthread> threads(4);
    for (std::size_t i = 0; i < threads.size(); ++i) {
      threads[i] = std::jthread([&stream, &replica = stream.operators()[0].replica(i)] {
        while (const BatchHandle batch = stream.next()) {
          replica(*batch);
          stream.finish(batch);
        }
      });
    }
  })) << trial.failure.message;
  std::ranges::sort(trial.script.positions);
  EXPECT_EQ(trial.script.positions, counting_to(30'000));
}

}  // namespace
}  // namespace spb::detail::testing
