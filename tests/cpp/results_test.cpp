// Chains that drop and expand items, against sums on paper and a plain loop.
#include <map>
#include <thread>

#include "fixtures.hpp"
#include "spbench/chain.hpp"

namespace spb::detail::testing {
namespace {

using MakeChain = std::function<std::unique_ptr<Application>(const Setup&)>;

std::unique_ptr<Summary> run_built(const MakeChain& make, std::uint64_t items,
                                   const StreamConfig& config, Clock& clock,
                                   const DriveStream& drive = drive_sequentially) {
  Setup setup;
  setup.input_items = items;
  detail::Run run({config}, clock);
  auto summary = run.execute([&](std::size_t) { return make(setup); },
                             [&](std::span<Stream* const> streams) { drive(*streams.front()); });
  EXPECT_TRUE(summary) << run.failure().value_or(Failure{}).message;
  return summary;
}

std::uint64_t itself(std::uint64_t position) { return position; }

/// Item n gives n % 3 results. An item with no results takes 100 ms, and any other 1 ms.
MakeChain uneven_chain(FakeClock& clock) {
  return [&clock](const Setup& setup) {
    return chain::generated(setup, itself)
        .flat_map("Expand",
                  [&clock](std::uint64_t n) {
                    clock.advance(n % 3 == 0 ? 100 * kMs : kMs);
                    return std::vector(n % 3, n);
                  })
        .write();
  };
}

TEST(Results, ADroppedItemIsInNoPercentile) {
  for (const bool timed : {false, true}) {
    FakeClock clock;
    StreamConfig config;
    config.time_operators = timed;
    const auto summary = run_built(uneven_chain(clock), 300, config, clock);
    ASSERT_TRUE(summary);
    EXPECT_EQ(summary->items, 300U);
    EXPECT_EQ(std::get<std::uint64_t>(summary->figures.at("results")), 300U);
    EXPECT_EQ(summary->times.latency.count(), 300U);
    EXPECT_EQ(summary->times.latency.max(), kMs);
    EXPECT_EQ(summary->splits.unpaced.items, timed ? 300U : 0U);
  }
}

TEST(Results, EachCountsFromItsOwnItemAndTheWarmupIsLeftOut) {
  FakeClock clock;
  StreamConfig config;
  config.rate.emplace(1);
  config.batches.set_size(3);
  config.limits.warmup = 4500 * kMs;
  config.time_operators = true;
  const auto summary = run_built(uneven_chain(clock), 9, config, clock);
  ASSERT_TRUE(summary);
  // Items 5 to 8 are measured. A batch takes 102 ms, and item 7 first waits a second for item 8.
  EXPECT_EQ(summary->items, 4U);
  EXPECT_EQ(summary->warmup_items, 5U);
  EXPECT_EQ(std::get<std::uint64_t>(summary->figures.at("results")), 5U);
  EXPECT_EQ(summary->times.response.sum(), Wide{(102 * kMs * 5) + kSec});
  EXPECT_DOUBLE_EQ(summary->splits.paced.fill + summary->splits.paced.backlog, 1e9);
}

TEST(Results, SamplingStillCountsThemAll) {
  FakeClock clock;
  StreamConfig config;
  config.sample = 7;
  const auto summary = run_built(uneven_chain(clock), 301, config, clock);
  ASSERT_TRUE(summary);
  EXPECT_EQ(summary->items, 301U);
  EXPECT_EQ(std::get<std::uint64_t>(summary->figures.at("results")), 300U);
  EXPECT_LT(summary->times.latency.count(), 50U);
}

/// Gives the parts of each keyed operator a thread each, for every batch.
void drive_in_parts(Stream& stream) {
  while (const BatchHandle batch = stream.next()) {
    for (const OperatorHandle& op : stream.operators()) {
      if (!op.divisible()) {
        op(*batch);
        continue;
      }
      std::vector<std::jthread> workers;
      for (const std::uint32_t index : op.split(*batch))
        workers.emplace_back([&part = op.part(index), batch] { (void)part(*batch); });
    }
    stream.finish(batch);
  }
}

TEST(Results, KeysAfterAFilterAndAFlatMapGiveWhatALoopGives) {
  constexpr std::uint64_t kItems = 200;
  std::vector<std::uint64_t> expected;
  std::map<std::uint64_t, std::uint64_t> sums;
  for (std::uint64_t n = 0, count = 0; n < kItems; ++n) {
    for (std::uint64_t k = 0; n % 4 != 0 && k < n % 5; ++k) {
      if (const std::uint64_t sum = sums[(n + k) % 7] += n + k; sum % 2 == 0)
        expected.push_back(sum + ++count);
    }
  }
  for (const std::size_t size : {1U, 3U, 64U}) {
    for (const DriveStream& drive :
         {DriveStream(drive_sequentially), DriveStream(drive_in_parts)}) {
      std::vector<std::uint64_t> found;
      const auto make = [&](const spb::Setup& setup) {
        return chain::generated(setup, itself)
            .filter("Some", [](std::uint64_t n) { return n % 4 != 0; })
            .flat_map<std::uint64_t>("Expand",
                                     [](std::uint64_t n, auto& emit) {
                                       for (std::uint64_t k = 0; k < n % 5; ++k) emit(n + k);
                                     })
            .keyed(
                "Sum", [](std::uint64_t n) { return std::to_string(n % 7); }, std::uint64_t{0},
                [](std::uint64_t& sum, std::uint64_t n) {
                  return (sum += n) % 2 == 0 ? std::optional(sum) : std::nullopt;
                })
            .serial("Number", 0U, [](unsigned& count, std::uint64_t sum) { return sum + ++count; })
            .write("", [&](ResultLine&, std::uint64_t value) { found.push_back(value); });
      };
      FakeClock clock;
      StreamConfig config;
      config.batches.set_size(size);
      config.settings.nthreads = 3;
      config.routes_keys = true;
      ASSERT_TRUE(run_built(make, kItems, config, clock, drive));
      EXPECT_EQ(found, expected);
    }
  }
}

TEST(Results, ValuesThatOnlyMoveAndKeysOfPlainText) {
  using Number = std::unique_ptr<std::uint64_t>;
  for (const DriveStream& drive : {DriveStream(drive_sequentially), DriveStream(drive_in_parts)}) {
    std::vector<std::uint64_t> found;
    const auto make = [&](const spb::Setup& setup) {
      return chain::generated(setup, itself)
          .flat_map("Twice",
                    [](std::uint64_t n) {
                      std::vector<Number> both(2);
                      for (Number& each : both) each = std::make_unique<std::uint64_t>(n);
                      return both;
                    })
          .keyed(
              "Sum", [](const Number& n) { return *n % 2 == 0 ? "even" : "odd!"; },
              std::uint64_t{0}, [](std::uint64_t& sum, const Number& n) { *n = sum += *n; })
          .write("", [&](ResultLine&, const Number& n) { found.push_back(*n); });
    };
    FakeClock clock;
    StreamConfig config;
    config.batches.set_size(3);
    config.settings.nthreads = 2;
    config.routes_keys = true;
    ASSERT_TRUE(run_built(make, 4, config, clock, drive));
    EXPECT_EQ(found, (std::vector<std::uint64_t>{0, 0, 1, 2, 2, 4, 5, 8}));
  }
}

}  // namespace
}  // namespace spb::detail::testing
