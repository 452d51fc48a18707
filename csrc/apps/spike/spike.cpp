// Spike detection: passes on each reading that is far from its sensor's moving average.
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <map>
#include <numeric>
#include <string>
#include <tuple>
#include <vector>

#include "apps/common/cost.hpp"
#include "spbench/chain.hpp"

namespace spb::apps {
namespace {

struct Reading {
  auto fields() { return std::tie(sensor, temperature, average, planted); }

  std::string sensor;
  double temperature = 0;
  double average = 0;
  bool planted = false;
};

/// A sensor's latest readings.
struct Recent {
  std::vector<double> values;
  std::size_t oldest = 0;
  double sum = 0;
};

double moving_average(Recent& recent, double value, std::size_t window) {
  if (recent.values.size() < window) {
    recent.values.push_back(value);
    recent.sum += value;
  } else {
    recent.sum += value - std::exchange(recent.values[recent.oldest], value);
    if (++recent.oldest == window) {
      // The sum is made afresh once in each window, so that rounding errors do not add up.
      recent.oldest = 0;
      recent.sum = std::accumulate(recent.values.begin(), recent.values.end(), 0.0);
    }
  }
  return recent.sum / static_cast<double>(recent.values.size());
}

bool is_spike(const Reading& reading, double threshold) {
  return std::abs(reading.temperature - reading.average) > threshold * reading.average;
}

/// The sensors report in turn, each within 0.5% of its own level. After a sensor's first 50
/// readings, one in 1,000 is planted a tenth higher.
Reading generated_reading(std::uint64_t position, std::uint64_t sensors, std::uint64_t seed) {
  const std::uint64_t sensor = position % sensors;
  const std::uint64_t random = mix(mix(seed) + position);
  const double level = 18 + static_cast<double>(mix(sensor) % 9);
  const double noise = static_cast<double>(random % 101) / 10'000;
  const bool planted = position / sensors >= 50 && (random >> 32U) % 1000 == 0;
  return {.sensor = std::to_string(sensor + 1),
          .temperature = level * (planted ? 1.1 : 0.995 + noise),
          .planted = planted};
}

/// Works out each average again, as the difference of two sums from the sensor's first reading on.
class SpikeAnswers {
 public:
  SpikeAnswers(std::size_t window, double threshold) : window_(window), threshold_(threshold) {}

  void operator()(const Reading& item, const std::vector<Reading>& results) {
    constexpr long double kTolerance = 1e-9L;
    std::deque<long double>& sums = sums_.try_emplace(item.sensor, 1, 0.0L).first->second;
    sums.push_back(sums.back() + item.temperature);
    if (sums.size() > window_ + 1) sums.pop_front();
    const auto average = (sums.back() - sums.front()) / static_cast<long double>(sums.size() - 1);
    const long double excess = std::abs(item.temperature - average) - (threshold_ * average);
    const long double slack = kTolerance * (std::abs(average) + std::abs(item.temperature));
    const bool is_plain = window_ >= 50 && threshold_ >= 0.02 && threshold_ <= 0.05;
    const bool right = results.empty() ? excess <= slack && !(item.planted && is_plain)
                                       : excess >= -slack && results.size() == 1 &&
                                             results[0].sensor == item.sensor &&
                                             std::abs(results[0].average - average) <= slack;
    if (!right) throw WrongOutput("reading " + std::to_string(count_) + " has the wrong result");
    ++count_;
  }

 private:
  std::size_t window_;
  double threshold_;
  std::uint64_t count_ = 0;
  std::map<std::string, std::deque<long double>> sums_;
};

std::unique_ptr<Application> make_spike(const Setup& setup) {
  const auto window = static_cast<std::size_t>(setup.params.integer("window"));
  const auto sensors = static_cast<std::uint64_t>(setup.params.integer("sensors"));
  const double threshold = setup.params.number("threshold");
  const Microseconds work(setup.checking ? 0 : setup.params.number("work_us"));
  const auto parse = [](const CsvReader& record) {
    return Reading{.sensor = std::string(record.text(0)), .temperature = record.number(1)};
  };
  const auto generate = [sensors, seed = setup.seed](std::uint64_t position) {
    return generated_reading(position, sensors, seed);
  };
  return chain::records(setup, {"sensor", "temperature"}, parse, generate)
      .keyed("Average", &Reading::sensor, Recent{},
             [window, work](Recent& recent, Reading& reading) {
               reading.average = moving_average(recent, reading.temperature, window);
               if (work.count() > 0) work_for(work);
             })
      .filter("Spike", [threshold](const Reading& each) { return is_spike(each, threshold); })
      .check(SpikeAnswers(window, threshold))
      .write("sensor,temperature,average", [](ResultLine& line, const Reading& spike) {
        line(spike.sensor, spike.temperature, spike.average);
      });
}

}  // namespace
}  // namespace spb::apps

SPB_APPLICATION(setup) { return spb::apps::make_spike(setup); }
