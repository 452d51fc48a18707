// A window query: for each sensor and window, how many readings were above 0, and their mean.
// It runs under every window pattern and runtime. app.yaml has its parameters, and says whether it
// has keys and combine(). Its functions run on several threads, and must keep no state of their
// own.
#include <cstdint>
#include <spbench/query.hpp>

struct Reading {
  spb::Time time;  // Every record has this member, in milliseconds.
  int sensor;
  std::int64_t value;

  // With these two members, another program can be sent the records as lines.
  static constexpr const char* kColumns = "time,sensor,value";
  static auto fields(auto& each) { return std::tie(each.time, each.sensor, each.value); }
};

struct Totals {
  std::int64_t count = 0;
  std::int64_t sum = 0;  // This is an integer, because a sum of doubles depends on their order.
};

SPB_APPLICATION(setup) {
  // To read a file, use spb::read_records, as docs/guides/write-a-pipeline.md shows.
  if (!setup.input_path.empty()) throw spb::InputError("this query reads no file yet");
  auto readings = spb::generate(setup, 1'000'000, [&](std::uint64_t position) {
    const std::uint64_t random = spb::mix(spb::mix(setup.seed) + position);
    return Reading{.time = 0,  // -param event_rate sets the time.
                   .sensor = static_cast<int>(random % 50),
                   .value = static_cast<std::int64_t>(random >> 56U) - 20};
  });

  // map and flat_map can go here too.
  return spb::from(setup, std::move(readings))
      .filter([](const Reading& reading) { return reading.value > 0; })
      .key_by(&Reading::sensor, &Reading::value)
      .window()  // -param window, slide, unit and lateness give the windows.
      // In place of fold(), apply() takes a function that gets a whole window as a std::span.
      .fold(Totals{},
            [](Totals& totals, std::int64_t value) {
              totals = {.count = totals.count + 1, .sum = totals.sum + value};
            })
      // pane-farm and win-mapreduce need combine(), which also makes sliding windows cheap.
      .combine([](Totals& totals, const Totals& more) {
        totals = {.count = totals.count + more.count, .sum = totals.sum + more.sum};
      })
      .write("sensor,count,mean", [](spb::Lines& line, int sensor, const Totals& totals) {
        line(sensor, totals.count,
             static_cast<double>(totals.sum) / static_cast<double>(totals.count));
      });
}
