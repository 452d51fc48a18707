// Every window pattern, nesting and fusion level against brute force, and a query's stamps.
#include <map>
#include <set>
#include <tuple>

#include "fixtures.hpp"
#include "spbench/query.hpp"
#include "windows/sequential/alone.hpp"
#include "windows/threads/on_threads.hpp"

namespace spb::detail::testing {
namespace {

struct Event {
  Time time;
  int key;
  std::uint64_t value;
};
using Result = std::tuple<Time, Time, int, std::uint64_t>;

/// How a window's values become one number. The last two depend on their order.
enum class Kind : std::uint8_t { sum, sum_of_view, chain, chain_of_view };

std::uint64_t chained(std::uint64_t so_far, std::uint64_t value) { return mix(so_far) + value; }

class ListReader {
 public:
  explicit ListReader(const std::vector<Event>& events) : events_(&events) {}
  std::size_t read(Event& event) {
    if (next_ == events_->size()) return 0;
    event = (*events_)[next_++];
    return sizeof event;
  }
  void rewind() { next_ = 0; }

 private:
  const std::vector<Event>* events_;
  std::size_t next_ = 0;
};

struct WindowTrial {
  std::unique_ptr<Query> make_query() {
    using Values = std::span<const std::uint64_t>;
    const auto add = [this](std::uint64_t& total, std::uint64_t value) {
      if (on_add) on_add();
      total = kind == Kind::sum ? total + value : chained(total, value);
    };
    const auto view = [this](Values values) {
      std::uint64_t total = 0;
      for (const std::uint64_t value : values)
        total = kind == Kind::sum_of_view ? total + value : chained(total, value);
      return total;
    };
    const auto write = [this](Lines& line, int key, std::uint64_t total) {
      results.emplace_back(line.window_start(), line.window_end(), key, total);
    };
    // An event gives as many values as its own modulo 3.
    auto windowed = from(setup, read_records<Event>(setup, ListReader(events)))
                        .flat_map<Event>([this](const Event& event, const auto& emit) {
                          for (std::uint64_t copy = 0; copy < copies_of(event); ++copy) emit(event);
                        })
                        .key_by(&Event::key, &Event::value)
                        .window(windows);
    if (kind == Kind::sum)
      return std::move(windowed).fold(std::uint64_t{0}, add).combine(add).write("", write);
    if (kind == Kind::chain)
      return std::move(windowed).fold(std::uint64_t{0}, add).write("", write);
    return std::move(windowed).apply(view).combine(view).write("", write);
  }
  [[nodiscard]] static std::uint64_t copies_of(const Event& event) { return event.value % 3; }

  bool execute(const std::string& pattern, Clock& clock) {
    results.clear();
    config.settings.params = Params(params);
    detail::Run run({config}, clock);
    summary = run.execute([this](std::size_t) { return make_query(); }, {},
                          [&](QueryStream& stream) {
                            if (pattern == "sequential") {
                              windows::run_alone(stream);
                              return;
                            }
                            windows::Network network(stream, pattern);
                            windows::run_on_threads(network);
                          });
    failure = run.failure().value_or(Failure{}).message;
    trace = run.poll().rows.whole;
    return summary != nullptr;
  }

  /// Straight from the definitions.
  [[nodiscard]] std::pair<std::vector<Result>, std::uint64_t> brute_force() const {
    std::map<std::pair<Time, int>, std::vector<std::pair<Time, std::uint64_t>>> contents;
    std::map<int, Time> positions;
    std::optional<Time> latest;
    std::uint64_t late = 0;
    for (const Event& event : events) {
      latest = std::max(latest.value_or(event.time), event.time);
      late += event.time < *latest - windows.lateness ? 1U : 0U;
      for (std::uint64_t copy = 0;
           event.time >= *latest - windows.lateness && copy < copies_of(event); ++copy) {
        const Time at = windows.by_count ? positions[event.key]++ : event.time;
        for (Time start = at - windows.window + 1; start <= at; ++start) {
          if (start % windows.slide == 0 && (start >= 0 || !windows.by_count))
            contents[{start, event.key}].emplace_back(at, event.value);
        }
      }
    }
    std::vector<Result> expected;
    for (auto& [window, values] : contents) {
      if (kind == Kind::chain_of_view)
        std::ranges::stable_sort(values, {}, [](const auto& each) { return each.first; });
      std::uint64_t total = 0;
      for (const auto& each : values)
        total = kind < Kind::chain ? total + each.second : chained(total, each.second);
      expected.emplace_back(window.first, window.first + windows.window, window.second, total);
    }
    return {expected, late};
  }

  std::vector<Event> events;
  Windows windows;
  Kind kind = Kind::sum;
  std::function<void()> on_add;
  Setup setup;
  StreamConfig config;
  std::map<std::string, std::string> params{{"ordered", "true"}, {"fusion", "2"}, {"sources", "1"}};

  std::vector<Result> results;
  std::unique_ptr<Summary> summary;
  std::string failure;
  std::vector<TraceRow> trace;
};

WindowTrial random_query(Random& random, bool in_parts) {
  WindowTrial trial;
  const Time unit = random.between<Time>(1, 3);
  trial.windows = {.window = unit * random.between<Time>(1, 12),
                   .slide = unit * random.between<Time>(1, random.between(1, 14)),
                   .by_count = random.between(0, 2) == 0,
                   .lateness = random.between<Time>(0, 1) * random.between<Time>(0, 25)};
  trial.kind = static_cast<Kind>(random.between(0, in_parts ? 1 : 3));
  const Time disorder = random.between<Time>(0, 1) * random.between<Time>(0, 30);
  const int keys = random.between(1, random.between(1, 40));
  Time time = random.between<Time>(-200, 50);
  for (int left = random.between(0, 250); left != 0; --left) {
    time += random.between(0, 80) == 0 ? random.between<Time>(1, Time{1} << random.between(1U, 45U))
                                       : random.between<Time>(0, 2);
    trial.events.push_back({.time = time - random.between<Time>(0, disorder),
                            .key = random.between(1, random.between(1, keys)),
                            .value = random.between<std::uint64_t>(0, 1U << 30U)});
  }
  trial.setup.in_memory = random.between(0, 1) == 0;
  return trial;
}

struct Nesting {
  const char* pattern;
  const char* inner;
};
class EveryWindowPattern : public ::testing::TestWithParam<Nesting> {};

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
    EXPECT_EQ(trial.summary->results, expected.size());
    EXPECT_EQ(trial.summary->late_records, late);
    EXPECT_EQ(
        trial.summary->threads_seen,
        windows::Shape(pattern, trial.config.settings.nthreads, Params(trial.params)).threads());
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

/// Event n has the time n, and is due at n ms.
WindowTrial paced_query(Time count) {
  WindowTrial trial;
  for (Time time = 0; time < count; ++time)
    trial.events.push_back({.time = time, .key = 0, .value = 1});
  trial.config.rate.emplace(1000);
  return trial;
}

TEST(WindowStamps, StartAtTheRecordThatTakesTheWatermarkToTheEnd) {
  WindowTrial trial = paced_query(40);
  trial.windows = {.window = 10, .slide = 10, .lateness = 3};
  trial.config.batches.set_size(8);
  FakeClock clock;
  ASSERT_TRUE(trial.execute("sequential", clock));
  // Records 13, 23 and 33 wait for 15, 23 and 39, which end their batches. The last window is
  // flushed.
  EXPECT_EQ(trial.summary->results, 4U);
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
  EXPECT_EQ(std::tuple(trial.summary->items, trial.summary->results), std::tuple(17U, 4U));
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
    EXPECT_LE(calls, 40'000 + (3 * trial.results.size()));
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
