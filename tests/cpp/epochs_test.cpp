// The epoch engine against brute force, with both of its invariants watched.
#include <mutex>

#include "spbench/pipeline.hpp"
#include "window_trial.hpp"

namespace spb::detail::testing {
namespace {

void choose_settings(WindowTrial& trial, Random& random) {
  const auto either = [&](int one_in) { return random.between(1, one_in) == 1 ? "true" : "false"; };
  trial.params = {{"ordered", either(2)},
                  {"in_order", either(4)},
                  {"priority", either(2)},
                  {"numa_nodes", std::to_string(random.between(0, 3))},
                  {"epoch_records", std::to_string(random.between(1, random.between(1, 300)))}};
  trial.params["results_at_once"] = std::to_string(random.between(1, random.between(1, 500)));
  trial.config.settings.nthreads = random.between<std::size_t>(1, 4);
  trial.config.settings.queue = random.between<std::size_t>(1, 8);
  trial.config.batches.set_size(random.between<std::size_t>(1, random.between<std::size_t>(1, 60)));
  trial.config.time_operators = random.between(0, 4) == 0;
}

TEST(Epochs, AQueryGivesWhatBruteForceDoesInTheSequentialOrder) {
  const auto clock = make_clock();
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    WindowTrial trial = random_query(random, false);
    if (trial.kind == Kind::chain_of_view) trial.kind = Kind::sum_of_view;
    const auto [expected, late] = trial.brute_force();
    ASSERT_TRUE(trial.execute("sequential", *clock)) << trial.failure;
    const std::vector<Result> in_order = trial.results;
    const std::uint64_t timed = trial.summary->times.latency.count();
    choose_settings(trial, random);
    ASSERT_TRUE(trial.execute("epochs", *clock)) << trial.failure;
    ASSERT_TRUE(trial.params["ordered"] == "false" || trial.results == in_order);
    std::ranges::sort(trial.results);
    ASSERT_EQ(trial.results, expected);
    EXPECT_EQ(std::tuple(trial.summary->items, trial.count("late_records"),
                         trial.summary->times.latency.count()),
              std::tuple(trial.events.size(), late, timed));
  }
}

struct Sided {
  Time time;
  bool is_right;
  bool is_last;
  int key;
  std::uint64_t position;
};

class SidedReader {
 public:
  explicit SidedReader(const std::vector<Sided>& records) : records_(&records) {}
  std::size_t read(Sided& record) {
    if (next_ == records_->size()) return 0;
    record = (*records_)[next_++];
    return 1;
  }
  void rewind() { next_ = 0; }

 private:
  const std::vector<Sided>* records_;
  std::size_t next_ = 0;
};

/// Passes all on, and notes for each record the watermark that it had consumed by then, and for
/// each watermark the records.
struct Probe {
  static constexpr bool kThreadSafe = true;
  struct Log {
    std::mutex mutex;
    std::vector<Time> watermarks;
    std::map<std::uint64_t, std::size_t> watermarks_before;  // by position
    std::vector<std::pair<Time, Time>> behind;
  };

  void process_record(const Sided& record, Time time, Emit<Sided>& emit) const {
    if (mix(record.position) % 16 == 0) std::this_thread::yield();
    emit(record, time);
    const std::scoped_lock lock(log->mutex);
    log->watermarks_before[record.position] = log->watermarks.size();
    if (!log->watermarks.empty() && time < log->watermarks.back())
      log->behind.emplace_back(time, log->watermarks.back());
  }
  Time process_watermark(Time watermark, Emit<Sided>& /*emit*/) const {
    const std::scoped_lock lock(log->mutex);
    log->watermarks.push_back(watermark);
    return watermark;
  }

  Log* log;
};

/// Each input has its own disorder. One may stall, and end early.
std::vector<Sided> random_inputs(Random& random) {
  std::vector<Sided> records;
  std::array<Time, 2> times{-20, -20};
  const auto stall = random.between<std::uint64_t>(0, 300);
  const auto right_end = random.between<std::uint64_t>(0, 400);
  bool ended = false;
  for (std::uint64_t position = 0; position < 250; ++position) {
    const bool right = !ended && position - stall > 60 && random.between(0, 1) == 0;
    ended = ended || (right && position >= right_end);
    const Time time = (times.at(right ? 1 : 0) += random.between(0, 2)) - random.between(0, 8);
    records.push_back({.time = time,
                       .is_right = right,
                       .is_last = right && ended,
                       .key = random.between(0, 5),
                       .position = position});
  }
  return records;
}

std::vector<Sided> on_time(const std::vector<Sided>& records, Time lateness) {
  std::vector<Sided> kept;
  std::array<Time, 2> latest{-1000, -1000};
  for (const Sided& each : records) {
    Time& own = latest.at(each.is_right ? 1 : 0);
    own = std::max(own, each.time);
    if (each.time >= own - lateness) kept.push_back(each);
  }
  return kept;
}

/// Each pair gives its positions' product at its later time, and each left record with an even key
/// its position. Those are added up in windows.
std::vector<Result> joined_by_brute_force(const std::vector<Sided>& kept, Time within,
                                          const Windows& windows) {
  std::map<std::pair<Time, int>, std::uint64_t> sums;
  const auto add = [&](Time time, int key, std::uint64_t value) {
    for (Time start = time - windows.window + 1; start <= time; ++start) {
      if (start % windows.slide == 0) sums[{start, key}] += value;
    }
  };
  for (const Sided& left : kept) {
    if (!left.is_right && left.key % 2 == 0) add(left.time, left.key, left.position);
    for (const Sided& right : kept) {
      if (left.is_right || !right.is_right || left.key != right.key ||
          std::abs(left.time - right.time) > within)
        continue;
      add(std::max(left.time, right.time), left.key, left.position * right.position);
    }
  }
  std::vector<Result> results;
  results.reserve(sums.size());
  for (const auto& [window, sum] : sums)
    results.emplace_back(window.first, window.first + windows.window, window.second, sum);
  return results;
}

/// The first invariant: no watermark that came after a record, at its input, is consumed before it.
void expect_epochs_kept(const Probe::Log& log, const std::vector<Sided>& records, Time lateness) {
  Time latest = -1000;
  for (const Sided& each : records) {
    if (each.is_right) continue;
    const auto seen = log.watermarks_before.find(each.position);
    if (seen != log.watermarks_before.end() && seen->second != 0) {
      EXPECT_LE(log.watermarks[seen->second - 1], latest - lateness) << each.position;
    }
    latest = std::max(latest, each.time);
  }
}

TEST(Epochs, APipelineWithTwoInputsGivesWhatBruteForceDoesAndKeepsBothInvariants) {
  const auto clock = make_clock();
  for (std::uint64_t seed = 0; seed < 150; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const std::vector<Sided> records = random_inputs(random);
    const Time lateness = random.between(0, 9);
    const Time within = random.between(0, 6);
    const Windows windows{.window = random.between(1, 20), .slide = random.between(1, 12)};
    std::array<Probe::Log, 2> logs;
    WindowTrial trial;
    trial.setup.params = Params({{"lateness", std::to_string(lateness)}});
    trial.make = [&] {
      const auto [lefts, rights] =
          pipeline(trial.setup, read_records<Sided>(trial.setup, SidedReader(records)));
      const auto watched =
          lefts.map(std::identity()).transform<Sided>("Probe", Probe{&logs.front()});
      return watched.group_by(&Sided::key)
          .join(rights.group_by(&Sided::key), within,
                [](int /*key*/, Sided left, const Sided& right) {
                  left.position *= right.position;
                  return left;
                })
          .unite(watched.filter([](const Sided& each) { return each.key % 2 == 0; }))
          .transform<Sided>("Probe", Probe{&logs.back()})
          .group_by(&Sided::key, &Sided::position)
          .window(windows)
          .reduce(std::plus())
          .write("", [&](Lines& line, const std::pair<int, std::uint64_t>& sum) {
            trial.results.emplace_back(line.window_start(), line.window_end(), sum.first,
                                       sum.second);
          });
    };
    choose_settings(trial, random);
    ASSERT_TRUE(trial.execute(seed % 10 == 0 ? "sequential" : "epochs", *clock)) << trial.failure;
    const std::vector<Sided> kept = on_time(records, lateness);
    std::ranges::sort(trial.results);
    ASSERT_EQ(trial.results, joined_by_brute_force(kept, within, windows));
    EXPECT_EQ(trial.count("late_records"), records.size() - kept.size());
    expect_epochs_kept(logs[0], records, lateness);
    for (const Probe::Log& log : logs) {  // the second: watermarks rise, and follow their records
      EXPECT_TRUE(log.behind.empty());
      EXPECT_EQ(std::ranges::adjacent_find(log.watermarks, std::greater_equal()),
                log.watermarks.end());
      EXPECT_EQ(log.watermarks.back(), kEndOfTime);
    }
  }
}

struct Faulty {
  void process_record(const Event& event, Time time, Emit<Event>& emit) const {
    if (fault == "planted" && time >= 50) throw std::runtime_error(fault);
    emit(event, fault == "after the watermark" && time >= 5000 ? 0 : time);
  }
  Time process_watermark(Time watermark, Emit<Event>& /*emit*/) const {
    if (watermark < 50) return watermark;
    if (fault == "went back") return 100 - watermark;
    return fault == "ahead" ? watermark + 1 : watermark;
  }
  std::string fault;
};

TEST(Epochs, AFaultyTransformEndsAnEndlessRunWithItsCause) {
  for (const char* fault : {"planted", "after the watermark", "went back", "ahead"}) {
    for (const char* pattern : {"sequential", "epochs"}) {
      Random random(1);
      WindowTrial trial = paced_query(10);
      trial.config.rate.reset();
      trial.make = [&] {
        return pipeline(trial.setup, read_records<Event>(trial.setup, ListReader(trial.events)))
            .transform<Event>("Mine", Faulty{fault})
            .write("", [](Lines&, const Event&) {});
      };
      choose_settings(trial, random);
      trial.config.limits.items = kUnlimited - 1;
      EXPECT_FALSE(trial.execute(pattern, *make_clock()));
      EXPECT_NE(trial.failure.find(fault), std::string::npos) << trial.failure;
      EXPECT_TRUE(trial.failure.starts_with("the transform Mine")) << trial.failure;
    }
  }
}

TEST(Epochs, AFunctionSeesARecordsTimeOnEveryLoop) {
  for (const int variant : {0, 1, 2, 3}) {
    WindowTrial trial = paced_query(4);
    trial.config.rate.reset();
    trial.config.limits.items = 12;
    trial.setup.in_memory = variant % 2 == 0;
    Time total = 0;
    trial.make = [&] {
      auto source = read_records<Event>(trial.setup, ListReader(trial.events));
      const auto write = [&](Lines&, Time time) { total += time; };
      if (variant < 2)
        return pipeline(trial.setup, std::move(source)).map(&Event::time).write("", write);
      return from<Event>(trial.setup, std::move(source))
          .map(&Event::time)
          .window({.window = 1})
          .fold(Time{0}, [](Time& sum, Time time) { sum += time; })
          .write("", write);
    };
    ASSERT_TRUE(trial.execute("sequential", *make_clock())) << trial.failure;
    EXPECT_EQ(total, 11 * 12 / 2) << variant;
  }
}

TEST(Epochs, WhatWouldGiveWrongBoundsOrBeIgnoredIsRefused) {
  const WindowTrial trial = paced_query(1);
  const auto events =
      pipeline(trial.setup, read_records<Event>(trial.setup, ListReader(trial.events)));
  const auto first_in = [&](const Windows& windows) {
    return events.window(windows).reduce([](const Event& one, const Event&) { return one; });
  };
  const auto mixed = first_in({.window = 10}).unite(first_in({.window = 50}));
  EXPECT_THROW((void)mixed.transform<Event>("Mine", Faulty{}), InputError);
  EXPECT_NO_THROW((void)mixed.window({.window = 50})
                      .reduce([](const Event& one, const Event&) { return one; })
                      .transform<Event>("Mine", Faulty{}));
  EXPECT_THROW((void)first_in({.window = 10, .lateness = 5}), InputError);
}

TEST(Epochs, OutputDelayCountsFromTheWatermarkAndLatencyFromTheRecord) {
  WindowTrial trial = paced_query(40);
  trial.windows = {.window = 10};
  trial.params = {{"ordered", "true"},
                  {"in_order", "false"},
                  {"priority", "true"},
                  {"numa_nodes", "1"},
                  {"epoch_records", "25"}};
  FakeClock clock;
  trial.on_add = [&] { clock.advance(100 * kUs); };
  ASSERT_TRUE(trial.execute("epochs", clock));
  // Record 25 brings the one watermark, and is added. The two panes that it closes are then merged.
  const Histogram& latency = trial.summary->times.latency;
  EXPECT_NEAR(std::get<double>(trial.summary->figures.at("output_delay_p99_ms")), 0.3, 0.002);
  EXPECT_EQ(std::tuple(latency.count(), latency.min(), latency.max()),
            std::tuple(3U, (5 * kMs) + (300 * kUs), (15 * kMs) + (300 * kUs)));
}

}  // namespace
}  // namespace spb::detail::testing
