// A run with several sources.
#include <array>
#include <thread>

#include "fixtures.hpp"

namespace spb::detail::testing {
namespace {

struct Pair {
  Pair() {
    configs[0].name = "first";
    configs[1].name = "second";
  }
  void execute(Clock& clock, const DriveStreams& drive) {
    detail::Run run(configs, clock);
    summary = run.execute(
        [this](std::size_t source) { return std::make_unique<Scripted>(scripts.at(source)); },
        drive);
    trace = run.poll().rows;
    if (const auto failure = run.failure()) message = failure->message;
  }

  std::vector<StreamConfig> configs{2};
  std::array<Script, 2> scripts;
  std::unique_ptr<Summary> summary;
  TraceRows trace;
  std::string message;
};

TEST(Sources, KeepTheirOwnFiguresAndAddUpInTheRuns) {
  FakeClock clock;
  Pair pair;
  pair.configs[0].rate = Curve(100);
  pair.configs[1].rate = Curve(100);
  pair.scripts[1].length = 25;
  pair.scripts[0].on_operator = [&](Batch&, std::size_t) { clock.advance(kMs); };
  pair.scripts[1].on_operator = [&](Batch&, std::size_t) { clock.advance(3 * kMs); };
  pair.execute(clock, [](std::span<Stream* const> streams) {
    while (const BatchHandle batch = streams[0]->next()) {
      process(*streams[0], batch);
      if (const BatchHandle other = streams[1]->next()) process(*streams[1], other);
    }
  });
  ASSERT_TRUE(pair.summary) << pair.message;
  const Summary& whole = *pair.summary;
  EXPECT_EQ(whole.items, 125U);
  EXPECT_EQ(whole.elapsed(), 991 * kMs);
  EXPECT_EQ(whole.times.latency.mean(), (100 + (25 * 3)) * 1e6 / 125);
  EXPECT_EQ(whole.sources[0]->times.response.max(), kMs);
  EXPECT_EQ(whole.sources[1]->times.response.min(), 4 * kMs);  // it waits for the first
  EXPECT_EQ(whole.sources[1]->elapsed(), 243 * kMs);

  ASSERT_EQ(pair.trace.whole.size(), 4U);
  EXPECT_EQ(pair.trace.by_source[0].size(), 4U);
  EXPECT_EQ(pair.trace.by_source[1].size(), 1U);
  const TraceRow& both = pair.trace.whole[0];
  EXPECT_EQ(both.sink.items, 50U);
  EXPECT_EQ(both.sink.latency_mean_ns, 2e6);
  EXPECT_NEAR(both.sink.latency_p99_ns.value_or(0), 3e6, 2e4);
  EXPECT_NEAR(both.arrival.target_frequency.value_or(0), 200, 1e-6);
  EXPECT_NEAR(pair.trace.whole[1].arrival.target_frequency.value_or(0), 100, 1e-6);
}

TEST(Sources, StartAtOnceOnThreadsOfTheirOwn) {
  for (int round = 0; round < 20; ++round) {
    Pair pair;
    pair.configs[0].limits.trace_interval = pair.configs[1].limits.trace_interval = kMs;
    pair.configs[0].rate = Curve(50'000);
    pair.configs[1].batches.set_size(7);
    pair.execute(*make_clock(), [](std::span<Stream* const> streams) {
      const std::jthread first(drive_sequentially, std::ref(*streams[0]));
      const std::jthread second(drive_sequentially, std::ref(*streams[1]));
    });
    ASSERT_TRUE(pair.summary) << pair.message;
    EXPECT_EQ(pair.summary->batches, 100U + 15U);
    std::uint64_t traced = 0;
    for (const TraceRow& row : pair.trace.whole) traced += row.sink.items;
    EXPECT_EQ(traced, 200U);
  }
}

TEST(Sources, OneThatIsNotReadFailsTheRun) {
  FakeClock clock;
  Pair pair;
  pair.execute(clock, [](std::span<Stream* const> streams) { drive_sequentially(*streams[0]); });
  EXPECT_FALSE(pair.summary);
  EXPECT_TRUE(pair.message.starts_with("second: the PPI returned after 0 items")) << pair.message;
}

}  // namespace
}  // namespace spb::detail::testing
