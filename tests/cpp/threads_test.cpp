// The `threads` PPI, on the real clock. Nothing here depends on timing.
#include <atomic>
#include <latch>
#include <map>
#include <stdexcept>
#include <thread>

#include "fixtures.hpp"
#include "spbench/ppi.hpp"

extern "C" void spb_ppi_v1(spb::Ppi& ppi);

namespace spb::detail::testing {
namespace {

std::map<std::string, DriveStream> threads_patterns() {
  struct Collector final : Ppi {
    void chain(const std::string& pattern, DriveStream run) override {
      found[pattern] = std::move(run);
    }
    void chains(const std::string& /*pattern*/, DriveStreams /*run*/) override {}
    std::map<std::string, DriveStream> found;
  } collector;
  spb_ppi_v1(collector);
  EXPECT_EQ(collector.found.size(), 5U);
  return collector.found;
}

TEST(Threads, AnyGraphDeliversEveryItemInOrder) {
  for (const auto& [name, drive] : threads_patterns()) {
    for (std::uint64_t seed = 0; seed < 15; ++seed) {
      SCOPED_TRACE(name + " " + std::to_string(seed));
      Random random(seed);
      Trial trial;
      trial.use_real_clock();
      trial.script.length = 600;
      trial.script.ordered = seed % 4 != 0;
      trial.script.kinds.resize(random.between<std::size_t>(0, 4));
      for (auto& kind : trial.script.kinds)
        kind = static_cast<OperatorKind>(std::max(0, random.between(-2, 2)));
      trial.script.on_operator = [](Batch& batch, std::size_t position) {
        if (mix(batch.sequence() + position) % 4 == 0) std::this_thread::yield();
      };
      trial.config.settings.nthreads = random.between<std::size_t>(1, 4);
      trial.config.settings.queue = random.between<std::size_t>(1, 5);
      trial.config.batches.set_size(random.between<std::size_t>(1, 4));
      trial.script.keys = seed % 3 * 4;
      trial.config.routes_keys = true;
      trial.config.time_operators = seed % 2 == 0;
      trial.config.limits.trace_interval = kMs;
      ASSERT_TRUE(trial.execute(drive)) << trial.failure.message;
      if (!trial.script.ordered) std::ranges::sort(trial.script.positions);
      EXPECT_EQ(trial.script.positions, counting_to(600));
    }
  }
}

TEST(Threads, AKeyedFarmMakesNthreadsCallsAtOnceOnOneBatch) {
  Trial trial;
  trial.use_real_clock();
  std::latch together(3);
  trial.script.kinds = {OperatorKind::keyed};
  trial.script.keys = 50;
  trial.script.on_operator = [&](Batch& batch, std::size_t) {
    if (batch.sequence() == 0) together.arrive_and_wait();
  };
  trial.config.routes_keys = true;
  trial.config.settings.nthreads = 3;
  trial.config.batches.set_size(50);
  ASSERT_TRUE(trial.execute(threads_patterns().at("farm")));
  EXPECT_EQ(trial.script.positions, counting_to(100));
}

TEST(Threads, SpinningDeliversEveryItemToo) {
  Trial trial;
  trial.use_real_clock();
  trial.script.length = 20'000;
  trial.script.kinds.clear();
  trial.config.settings.wait = WaitPolicy::spin;
  trial.config.settings.queue = 512;
  ASSERT_TRUE(trial.execute(threads_patterns().at("pipeline")));
  EXPECT_EQ(trial.script.positions, counting_to(20'000));
}

TEST(Threads, AFarmMakesNthreadsCallsAtOnce) {
  Trial trial;
  trial.use_real_clock();
  std::latch together(5);
  trial.script.on_operator = [&](Batch& batch, std::size_t) {
    if (batch.sequence() < 5) together.arrive_and_wait();
  };
  trial.config.settings.nthreads = 5;
  ASSERT_TRUE(trial.execute(threads_patterns().at("farm")));
  EXPECT_EQ(trial.summary->threads_seen, 7U);
}

/// Reads the stream on two threads, of which the second has called `mark`, if that is not null.
std::size_t threads_seen_with(void (Stream::*mark)()) {
  Trial trial;
  EXPECT_TRUE(trial.execute([mark](Stream& stream) {
    process(stream, stream.next());
    const std::jthread second([&] {
      if (mark != nullptr) (stream.*mark)();
      drive_sequentially(stream);
    });
  }));
  return trial.summary ? trial.summary->threads_seen : 0;
}

TEST(Threads, AMonitorAndAReplacedDriverAreNotCountedUnderEitherName) {
  EXPECT_EQ(threads_seen_with(nullptr), 2U);
  EXPECT_EQ(threads_seen_with(&Stream::mark_monitor_thread), 1U);
  EXPECT_EQ(threads_seen_with(&Stream::stand_aside), 1U);
  EXPECT_EQ(threads_seen_with(&Stream::mark_driver_thread), 1U);
  EXPECT_EQ(threads_seen_with(&Stream::take_over), 1U);
}

TEST(Threads, AnExceptionInAnyStageDrainsAnEndlessStream) {
  for (const auto& [name, drive] : threads_patterns()) {
    for (std::size_t place = 0; place < 4; ++place) {
      Trial trial;
      trial.use_real_clock();
      std::atomic<int> calls{0};
      const auto visit = [&](std::size_t here) {
        if (here == place && ++calls == 50) throw std::runtime_error("planted");
      };
      trial.script.kinds = {OperatorKind::stateless, OperatorKind::serial};
      trial.script.on_read = [&](std::size_t) { visit(0); };
      trial.script.on_operator = [&](Batch&, std::size_t position) { visit(position + 1); };
      trial.script.on_write = [&](Batch&) { visit(3); };
      trial.config.limits.items = kUnlimited - 1;
      trial.config.settings.nthreads = 3;
      EXPECT_FALSE(trial.execute(drive));
      EXPECT_TRUE(trial.failure.message.ends_with("threw an exception: planted")) << name;
    }
  }
}

}  // namespace
}  // namespace spb::detail::testing
