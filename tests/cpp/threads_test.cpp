// The `threads` PPI and its channels, on the real clock. Nothing here depends on timing.
#include <atomic>
#include <latch>
#include <map>
#include <stdexcept>
#include <thread>

#include "channels/credits.hpp"
#include "channels/queue.hpp"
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
  EXPECT_EQ(collector.found.size(), 4U);
  return collector.found;
}

TEST(Queue, DeliversEachValueOnceAndEachProducersInOrder) {
  for (const std::size_t capacity : {1U, 3U, 256U}) {
    constexpr int kEach = 3000;
    Queue<int> queue(capacity, WaitPolicy::block);
    std::vector<std::vector<int>> received(3);
    {
      std::vector<std::jthread> threads;
      for (std::size_t i = 0; i < 3; ++i) {
        threads.emplace_back([&, i] {
          for (int n = 0; n < kEach; ++n) queue.push((3 * n) + static_cast<int>(i));
        });
        threads.emplace_back([&, i] {
          for (int n = 0; n < kEach; ++n) received[i].push_back(queue.pop());
        });
      }
    }
    std::vector<std::uint64_t> all;
    for (const auto& values : received) {
      std::map<int, int> last;
      for (const int value : values) {
        ASSERT_GE(value, std::exchange(last[value % 3], value));
        all.push_back(static_cast<std::uint64_t>(value));
      }
    }
    std::ranges::sort(all);
    EXPECT_EQ(all, counting_to(std::uint64_t{3} * kEach));
  }
}

TEST(Credits, NeverLetMoreThroughThanTheirCount) {
  Credits credits(5, WaitPolicy::block);
  Queue<int> queue(1000, WaitPolicy::block);
  std::atomic<int> held{0};
  const std::jthread consumer([&] {
    for (int i = 0; i < 5000; ++i) {
      queue.pop();
      --held;
      credits.release();
    }
  });
  for (int i = 0; i < 5000; ++i) {
    credits.acquire();
    EXPECT_LE(++held, 5);
    queue.push(i);
  }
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
      trial.config.time_operators = seed % 2 == 0;
      trial.config.limits.trace_interval = kMs;
      ASSERT_TRUE(trial.execute(drive)) << trial.failure.message;
      if (!trial.script.ordered) std::ranges::sort(trial.script.positions);
      EXPECT_EQ(trial.script.positions, counting_to(600));
    }
  }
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
