// Every window pattern, nesting and fusion level against brute force, and a query's stamps.
#include "window_trial.hpp"

namespace spb::detail::testing {
namespace {

struct Nesting {
  const char* pattern;
  const char* inner;
};
class EveryWindowPattern : public ::testing::TestWithParam<Nesting> {};

TEST(KeyFarm, AsManyKeysAsWorkersGiveEachOne) {
  const std::array<RowHeader, 3> headers{{{.hash = 1ULL << 52U, .at = 0, .item = 0},
                                          {.hash = 2ULL << 52U, .at = 0, .item = 1},
                                          {.hash = 1ULL << 52U, .at = 0, .item = 2}}};
  ppis::windows::Router router(ppis::windows::Step::Role::keys, Grid(Windows{}), 2);
  ppis::windows::Routes routes;
  router.route({headers.data(), sizeof(RowHeader), headers.size()}, nullptr, routes);
  EXPECT_EQ(routes.workers, (std::vector<std::uint32_t>{0, 1}));
  EXPECT_EQ(routes.indices, (std::vector<RowIndices>{{0, 2}, {1}}));
}

TEST_P(EveryWindowPattern, GivesWhatBruteForceDoesInTheSequentialOrder) {
  const std::string pattern = GetParam().pattern;
  const std::string inner = GetParam().inner;
  const bool two_farms = pattern == "pane-farm" || pattern == "win-mapreduce";
  const auto clock = make_clock();
  for (std::uint64_t seed = 0; seed < 90; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed + Digest::of(pattern + inner));
    WindowTrial trial = random_query(random, two_farms || !inner.empty());
    const auto [expected, late] = trial.brute_force();
    ASSERT_TRUE(trial.execute("sequential", *clock)) << trial.failure;
    const std::vector<Result> in_order = trial.results;

    const bool ordered = seed % 4 != 0;
    const auto degree = [&] { return std::to_string(random.between(1, 3)); };
    trial.params = {{"ordered", ordered ? "true" : "false"},
                    {"fusion", std::to_string(seed % 3)},
                    {"sources", degree()}};
    if (seed % 2 == 0) trial.params["results_at_once"] = degree();
    if (seed % 7 == 0) trial.params["parallel_prepare"] = "true";
    if (!inner.empty()) trial.params["inner"] = inner;
    trial.params[two_farms ? "degrees" : "inner_degrees"] = degree() + "," + degree();
    trial.config.settings.nthreads = random.between<std::size_t>(1, 3);
    trial.config.settings.queue = random.between<std::size_t>(1, 20);
    trial.config.batches.set_size(
        random.between<std::size_t>(1, random.between<std::size_t>(1, 60)));
    trial.config.time_operators = seed % 5 == 0;
    ASSERT_TRUE(trial.execute(pattern, *clock)) << trial.failure;
    ASSERT_TRUE(!ordered || trial.results == in_order);
    std::ranges::sort(trial.results);
    ASSERT_EQ(trial.results, expected);
    EXPECT_EQ(trial.summary->items, trial.events.size());
    EXPECT_EQ(trial.count("results"), expected.size());
    EXPECT_EQ(trial.count("late_records"), late);
    EXPECT_EQ(
        trial.summary->threads_seen,
        ppis::windows::Shape(pattern, trial.config.settings.nthreads, Params(trial.params), false)
            .threads());
  }
}

TEST_P(EveryWindowPattern, DrainsAnEndlessStreamAfterAnException) {
  WindowTrial trial;
  std::atomic<int> calls{0};
  trial.events = {{.time = 0, .key = 1, .value = 1}, {.time = 3, .key = 2, .value = 2}};
  trial.windows = {.window = 8, .slide = 4};
  trial.on_add = [&] {
    if (++calls == 300) throw std::runtime_error("planted");
  };
  if (*GetParam().inner != '\0') trial.params["inner"] = GetParam().inner;
  trial.params["sources"] = "2";
  trial.config.settings.nthreads = 2;
  trial.config.limits.items = kUnlimited - 1;
  EXPECT_FALSE(trial.execute(GetParam().pattern, *make_clock()));
  EXPECT_EQ(trial.failure, "the window function threw an exception: planted");
}

INSTANTIATE_TEST_SUITE_P(Windows, EveryWindowPattern,
                         ::testing::Values(Nesting{"key-farm", ""}, Nesting{"win-farm", ""},
                                           Nesting{"pane-farm", ""}, Nesting{"win-mapreduce", ""},
                                           Nesting{"key-farm", "pane-farm"},
                                           Nesting{"key-farm", "win-mapreduce"},
                                           Nesting{"win-farm", "pane-farm"},
                                           Nesting{"win-farm", "win-mapreduce"}));

TEST(WindowStamps, StartAtTheRecordThatTakesTheWatermarkToTheEnd) {
  WindowTrial trial = paced_query(40);
  trial.windows = {.window = 10, .slide = 10, .lateness = 3};
  trial.config.batches.set_size(8);
  FakeClock clock;
  ASSERT_TRUE(trial.execute("sequential", clock));
  // Records 13, 23 and 33 wait for 15, 23 and 39, which end their batches. The last window is
  // flushed.
  EXPECT_EQ(trial.count("results"), 4U);
  for (const Histogram* times : {&trial.summary->times.latency, &trial.summary->times.response}) {
    EXPECT_EQ(std::tuple(times->count(), times->min(), times->max(), times->sum()),
              std::tuple(3U, 0, 6 * kMs, Wide{8} * kMs));
  }
  EXPECT_EQ(trial.trace.front().sink.items, 40U);
  EXPECT_DOUBLE_EQ(trial.trace.front().sink.latency_mean_ns.value_or(0), 8e6 / 3);
}

TEST(WindowStamps, OfACountWindowStartAtItsLastRecordAndShowABacklog) {
  WindowTrial trial = paced_query(22);
  trial.windows = {.window = 5, .slide = 5, .by_count = true};
  trial.config.limits.warmup = 5 * kMs;
  FakeClock clock;
  trial.on_add = [&] { clock.advance(2 * kMs); };
  ASSERT_TRUE(trial.execute("sequential", clock));
  // Record n is out at 2 (n + 1) ms. Records 9, 14 and 19 close a window after the warm-up.
  EXPECT_EQ(std::tuple(trial.summary->items, trial.count("results")), std::tuple(17U, 4U));
  EXPECT_EQ(trial.summary->times.latency.sum(), Wide{6} * kMs);
  EXPECT_EQ(trial.summary->times.response.sum(), Wide{11 + 16 + 21} * kMs);
}

TEST(WindowCost, DoesNotGrowWithTheSlidesInAWindow) {
  for (const Time window : {20, 20'000}) {
    WindowTrial trial = paced_query(40'000);
    trial.windows = {.window = window, .slide = 10};
    std::uint64_t calls = 0;
    trial.on_add = [&] { ++calls; };
    FakeClock clock;
    ASSERT_TRUE(trial.execute("sequential", clock));
    EXPECT_GE(calls, 40'000U);
    EXPECT_LE(calls, 40'000 + (3 * trial.results.size()));
  }
}

TEST(Rows, BothSortsAreStableAndAgreeWithSortedTuples) {
  using Entry = std::tuple<std::uint32_t, Time, int, int>;
  Random random(1);
  for (const int count : {0, 40, 2000}) {  // The last has too many runs to merge.
    Rows<int, int> records;
    ResultRows<int, int> results;
    for (RowBuffer* buffer : std::array<RowBuffer*, 2>{&records, &results}) {
      auto& rows = Rows<int, int>::of(*buffer);
      std::vector<Entry> expected;
      for (int position = 0; position < count; ++position) {
        const auto [item, at, key, value] = expected.emplace_back(
            random.between(0U, 2U), random.between(-2, 2), random.between(0, 3), position);
        rows.emplace_back(RowHeader{.hash = 0, .at = at, .item = item}, key, value);
      }
      std::ranges::sort(expected);
      buffer->sort();
      EXPECT_TRUE(std::ranges::equal(rows, expected, {}, [](const auto& row) {
        return Entry(row.item, row.at, row.key, row.value);
      }));
    }
  }
}

TEST(KeyTable, AgreesWithAMapThroughCollisionsAndErasures) {
  Random random(1);
  KeyTable<int, int> table;
  std::map<int, std::uint32_t> entries;
  for (int step = 0; step < 20'000; ++step) {
    const int key = random.between(0, 300);
    const std::uint32_t entry = table.find_or_add(mix(static_cast<std::uint64_t>(key / 7)), key);
    ASSERT_EQ(entries.try_emplace(key, entry).first->second, entry);
    ASSERT_EQ(table[entry].key, key);
    if (random.between(0, 1) == 0) continue;
    table.erase(entry);
    entries.erase(key);
  }
  EXPECT_LE(table.end(), 301U);
}

TEST(Word, ComparesAsItsTextDoes) {
  Random random(1);
  const auto make = [&] {
    std::string text(random.between<std::size_t>(0, 17), 'a');
    if (!text.empty())
      text[random.between<std::size_t>(0, text.size() - 1)] =
          std::array{'\0', 'a', '\xE9'}.at(random.between<std::size_t>(0, 2));
    return text;
  };
  for (int round = 0; round < 5000; ++round) {
    const std::string one = make();
    const std::string other = make();
    const std::vector<Word> words{Word(one), Word(other)};
    ASSERT_EQ(words[0].text(), one);
    ASSERT_EQ(
        std::tuple(words[0] == words[1], words[0] < words[1], words[0].hash() == words[1].hash()),
        std::tuple(one == other, one < other, one == other));
  }
}

}  // namespace
}  // namespace spb::detail::testing
