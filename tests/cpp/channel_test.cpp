// Channels and graphs of them, while another thread switches their policies at random. A lost
// wake-up shows as a hang.
#include "engines/channels/channel.hpp"

#include <atomic>
#include <thread>

#include "engines/channels/calibration.hpp"
#include "engines/channels/credits.hpp"
#include "engines/channels/graph.hpp"
#include "fixtures.hpp"

namespace spb::detail::testing {
namespace {

using namespace ppis;

/// Half of its choices are `block`, which is the one that can lose a wake-up.
std::jthread switch_at_random(std::vector<ChannelBase*> channels, std::uint64_t seed) {
  return std::jthread([channels = std::move(channels), seed](const std::stop_token& stop) {
    for (Random random(seed); !stop.stop_requested();) {
      ChannelBase* channel = channels[random.between<std::size_t>(0, channels.size() - 1)];
      channel->set_policy(static_cast<WaitPolicy>(std::max(0, random.between(-2, 3))));
      std::this_thread::sleep_for(std::chrono::microseconds(random.between(0, 40)));
    }
  });
}

void yield_sometimes(std::uint64_t seed, std::uint64_t value) {
  if (mix(seed ^ mix(value)) % 64 == 0) std::this_thread::yield();
}

TEST(Channel, DeliversEachValueOnceAndInOrderWhileItsPolicyChanges) {
  std::uint64_t seed = 0;
  for (const std::size_t capacity : {std::size_t{1}, std::size_t{3}, std::size_t{64}, kUnbounded}) {
    const std::uint64_t count = capacity < 64 ? 4000 : 100'000;
    Notifier not_full;
    Notifier not_empty;
    Channel<std::unique_ptr<std::uint64_t>> channel(capacity, WaitPolicy::block, not_full,
                                                    not_empty);
    const std::jthread switcher = switch_at_random({&channel}, ++seed);
    const std::jthread producer([&] {
      for (std::uint64_t value = 0; value < count; ++value) {
        channel.push(std::make_unique<std::uint64_t>(value));
        yield_sometimes(seed, value);
      }
      channel.close();
    });
    std::vector<std::uint64_t> received;
    while (const auto value = channel.pop()) {
      received.push_back(**value);
      yield_sometimes(~seed, **value);
    }
    EXPECT_EQ(received, counting_to(count)) << capacity;
  }
}

// Nothing else would wake it here, as a later switch does in the test above.
TEST(Channel, NoValueIsStuckWhenThePolicyChangesJustAsItIsPushed) {
  constexpr std::uint64_t kRounds = 3000;
  Notifier not_full;
  Notifier not_empty;
  Channel<std::uint64_t> channel(1, WaitPolicy::block, not_full, not_empty);
  threading::FutexCounter received;
  threading::FutexCounter round;
  threading::FutexCounter switched;
  const auto await_count = [](threading::FutexCounter& word, std::uint64_t count) {
    await(word, WaitPolicy::block, [count](std::uint32_t seen) { return seen >= count; });
  };
  const std::jthread consumer([&] {
    while (channel.pop()) received.increment();
  });
  const std::jthread switcher([&] {
    for (std::uint64_t each = 1; each <= kRounds; ++each) {
      await_count(round, each);
      channel.set_policy(each % 2 == 0 ? WaitPolicy::block : WaitPolicy::backoff3);
      switched.increment();
    }
  });
  for (std::uint64_t each = 1; each <= kRounds; ++each) {
    round.increment();
    for (std::uint64_t left = mix(each) % 400; left != 0; --left) threading::cpu_relax();
    channel.push(each);
    await_count(received, each);
    await_count(switched, each);
  }
  channel.close();
  EXPECT_EQ(channel.popped(), kRounds);
}

TEST(Channel, HoldsExactlyItsCapacityOrElseGrows) {
  for (const std::size_t capacity : {std::size_t{1}, std::size_t{5}, std::size_t{8}, kUnbounded}) {
    Notifier not_full;
    Notifier not_empty;
    Channel<std::size_t> channel(capacity, WaitPolicy::block, not_full, not_empty);
    std::size_t held = 0;
    for (; held < 5000 && channel.has_space(); ++held) channel.put(held);
    EXPECT_EQ(held, std::min<std::size_t>(capacity, 5000));
    channel.close();
    for (std::size_t value = 0; value < held; ++value) ASSERT_EQ(channel.pop(), value);
    EXPECT_FALSE(channel.pop());
  }
}

TEST(Places, NeverLetMoreSendersInThanThereArePlaces) {
  Places places(1, 2);
  std::atomic<int> inside{0};
  std::atomic<int> most{0};
  std::atomic<int> passed{0};
  {
    std::vector<std::jthread> senders;
    senders.reserve(6);
    for (int sender = 0; sender < 6; ++sender) {
      senders.emplace_back([&] {
        for (int turn = 0; turn < 100; ++turn, ++passed) {
          places.take(WaitPolicy::block);
          const int now = ++inside;
          if (now > most) most = now;
          std::this_thread::sleep_for(std::chrono::microseconds(20));
          --inside;
          places.give_back();
        }
      });
    }
  }
  EXPECT_EQ(passed, 600);
  EXPECT_LE(most, 3);
}

TEST(Credits, NeverLetMoreThroughThanTheirCount) {
  Credits credits(5, WaitPolicy::block);
  Notifier not_full;
  Notifier not_empty;
  Channel<int> channel(kUnbounded, WaitPolicy::block, not_full, not_empty);
  std::atomic<int> held{0};
  const std::jthread consumer([&] {
    for (; channel.pop(); credits.release()) --held;
  });
  for (int i = 0; i < 5000; ++i) {
    credits.acquire();
    EXPECT_LE(++held, 5);
    channel.push(i);
  }
  channel.close();
}

// A source, a farm on demand, all-to-all by key, a sink, and from there back to the source.
TEST(Graph, LosesAndRepeatsNothingWhilePoliciesChange) {
  using Numbers = Graph<std::uint64_t>;
  constexpr std::uint64_t kCount = 1500;
  const auto send_back = [](auto& node) {
    while (const auto value = node.receive()) node.send_back(*value);
  };
  for (std::uint64_t seed = 0; seed < 6; ++seed) {
    Random random(seed);
    Numbers graph(WaitPolicy::block);
    std::vector<std::uint64_t> returned;
    auto& source = graph.add("Source", [&](auto& node) {
      for (std::uint64_t value = 0; value < kCount; ++value) node.send(value);
      node.close();
      while (const auto value = node.receive_back()) returned.push_back(*value);
    });
    Numbers::Nodes farm(random.between<std::size_t>(1, 3));
    Numbers::Nodes keyed(random.between<std::size_t>(1, 3));
    for (auto*& each : farm) {
      each = &graph.add("Farm", [&](auto& node) {
        while (const auto value = node.receive()) {
          yield_sometimes(seed, *value);
          node.send_to(*value % keyed.size(), *value);
        }
      });
    }
    for (std::size_t key = 0; key < keyed.size(); ++key) {
      keyed[key] = &graph.add("Keyed", [&, key](auto& node) {
        while (const auto value = node.receive()) {
          EXPECT_EQ(*value % keyed.size(), key);
          node.send(*value);
        }
      });
    }
    auto& sink = graph.add("Sink", send_back);
    graph.connect({&source}, farm, random.between<std::size_t>(1, 8));
    graph.connect(farm, keyed, seed % 2 == 0 ? kUnbounded : 4, false);
    graph.connect(keyed, {&sink}, random.between<std::size_t>(1, 8));
    graph.feed_back(sink, source);
    std::vector<ChannelBase*> channels;
    for (const Edge& edge : graph.topology().edges) channels.push_back(edge.channel);
    const std::jthread switcher = switch_at_random(channels, seed);
    graph.run([](std::size_t) {});
    std::ranges::sort(returned);
    EXPECT_EQ(returned, counting_to(kCount)) << seed;
  }
}

TEST(Notifier, CountsAWaitThatIsStillGoingOn) {
  Notifier notifier;
  notifier.time_waits();
  std::atomic<bool> ready{false};
  std::jthread waiter(
      [&] { notifier.wait([&] { return ready.load(); }, [] { return WaitPolicy::block; }); });
  while (notifier.idle_ns(steady_ns()) <= 0) std::this_thread::yield();
  const std::int64_t now = steady_ns();
  EXPECT_EQ(notifier.idle_ns(now + kSec) - notifier.idle_ns(now), kSec);
  ready = true;
  notifier.notify();
  waiter.join();
  EXPECT_EQ(notifier.idle_ns(now + kSec), notifier.idle_ns(now));
}

TEST(Calibration, IsMeasuredOnceAndAgainIfItsFileIsDamaged) {
  const TempFolder scratch;
  (void)calibrated_costs(scratch.folder);
  const std::filesystem::path file = *std::filesystem::directory_iterator(scratch.folder);
  std::ofstream(file) << "27000 800\n";
  EXPECT_DOUBLE_EQ(calibrated_costs(scratch.folder).push_s, 27e-6);
  EXPECT_DOUBLE_EQ(calibrated_costs(scratch.folder).pop_s, 0.8e-6);
  std::ofstream(file) << "27000 ?";
  EXPECT_NE(calibrated_costs(scratch.folder).push_s, 27e-6);
}

}  // namespace
}  // namespace spb::detail::testing
