// One run of a query over a list of events, and what brute force gives for it.
#pragma once

#include <map>
#include <tuple>

#include "engines/epochs/engine.hpp"
#include "fixtures.hpp"
#include "harness/windows/query_adapter.hpp"
#include "ppis/sequential/sequential_query.hpp"
#include "ppis/threads/window_threads.hpp"
#include "spbench/query.hpp"

namespace spb::detail::testing {

struct Event {
  Time time;
  int key;
  std::uint64_t value;
};
using Result = std::tuple<Time, Time, int, std::uint64_t>;

/// How a window's values become one number. The last two depend on their order.
enum class Kind : std::uint8_t { sum, sum_of_view, chain, chain_of_view };

inline std::uint64_t chained(std::uint64_t so_far, std::uint64_t value) {
  return mix(so_far) + value;
}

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
                        .flat_map<Event>([](const Event& event, const auto& emit) {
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
    summary = run.execute([this](std::size_t) { return make ? make() : make_query(); }, {},
                          adapt_queries([&](QueryStream& stream) {
                            if (pattern == "epochs") {
                              ppis::epochs::Engine(stream).run();
                              return;
                            }
                            if (pattern == "sequential") {
                              ppis::windows::run_sequentially(stream);
                              return;
                            }
                            ppis::windows::Network network(stream, pattern);
                            ppis::windows::run_on_threads(network);
                          }));
    failure = run.failure().value_or(Failure{}).message;
    trace = run.poll().rows.whole;
    return summary != nullptr;
  }

  [[nodiscard]] std::uint64_t count(const std::string& figure) const {
    return std::get<std::uint64_t>(summary->figures.at(figure));
  }

  /// Straight from the definitions.
  [[nodiscard]] std::pair<std::vector<Result>, std::uint64_t> brute_force() const {
    std::map<std::pair<Time, int>, std::vector<std::pair<Time, std::uint64_t>>> contents;
    std::map<int, Time> positions;
    std::optional<Time> latest;
    std::uint64_t late = 0;
    for (const Event& event : events) {
      latest = std::max(latest.value_or(event.time), event.time);
      const bool is_late = event.time < *latest - windows.lateness;
      late += static_cast<std::uint64_t>(is_late);
      for (std::uint64_t copy = 0; !is_late && copy < copies_of(event); ++copy) {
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
  std::function<std::unique_ptr<Query>()> make;  // in place of the usual query
  Setup setup;
  StreamConfig config;
  std::map<std::string, std::string> params{{"ordered", "true"}, {"fusion", "2"}, {"sources", "1"}};

  std::vector<Result> results;
  std::unique_ptr<Summary> summary;
  std::string failure;
  std::vector<TraceRow> trace;
};

inline WindowTrial random_query(Random& random, bool in_parts) {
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
    time += random.between(0, 80) == 0
                ? random.between<Time>(1, static_cast<Time>(1ULL << random.between(1U, 45U)))
                : random.between<Time>(0, 2);
    trial.events.push_back({.time = time - random.between<Time>(0, disorder),
                            .key = random.between(1, random.between(1, keys)),
                            .value = random.between<std::uint64_t>(0, 1U << 30U)});
  }
  trial.setup.in_memory = random.between(0, 1) == 0;
  return trial;
}

/// Event n has the time n, and is due at n ms.
inline WindowTrial paced_query(Time count) {
  WindowTrial trial;
  for (Time time = 0; time < count; ++time)
    trial.events.push_back({.time = time, .key = 0, .value = 1});
  trial.config.rate.emplace(1000);
  return trial;
}

}  // namespace spb::detail::testing
