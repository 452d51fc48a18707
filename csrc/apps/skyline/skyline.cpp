// The skyline of each window of generated points in six dimensions, where less is better.
#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "apps/skyline/sky_tree.hpp"
#include "spbench/query.hpp"

namespace spb::apps::skyline {
namespace {

constexpr std::uint64_t kBufferPoints = 2'000'000;

struct Reading {
  Time time;
  Point point;

  static constexpr const char* kColumns = "time,x1,x2,x3,x4,x5,x6";
  static auto fields(auto& each) { return std::tie(each.time, each.point); }
};

/// Each coordinate is a blend of a uniform number of its own and of one that all six share.
Reading make_reading(std::uint64_t seed, std::uint64_t position, double correlation) {
  std::uint64_t random = mix(mix(seed) + position);
  const auto uniform = [&random] { return static_cast<double>((random = mix(random)) >> 44U); };
  const double shared = correlation * uniform();
  Reading reading{};
  for (std::int32_t& each : reading.point)
    each = static_cast<std::int32_t>(shared + ((1 - correlation) * uniform()));
  return reading;
}

std::vector<Point> of_window(std::span<const Point> points) {
  return skyline_of({points.begin(), points.end()});
}

std::vector<Point> of_parts(std::span<const std::vector<Point>> parts) {
  std::vector<Point> all;
  for (const auto& part : parts) all.insert(all.end(), part.begin(), part.end());
  return skyline_of(std::move(all));
}

std::unique_ptr<Query> make_query(const Setup& setup) {
  const auto readings = [&,
                         correlation = setup.params.number("correlation")](std::uint64_t position) {
    return make_reading(setup.seed, position, correlation);
  };
  return from(setup, generate(setup, std::max(kBufferPoints, records_in_a_window(setup)), readings))
      .map(&Reading::point)
      .window()
      .apply(&of_window)
      .combine(&of_parts)
      .write("x1,x2,x3,x4,x5,x6", [](Lines& line, const std::vector<Point>& skyline) {
        for (const Point& point : skyline) std::apply(line, point);
      });
}

}  // namespace
}  // namespace spb::apps::skyline

SPB_APPLICATION(setup) { return spb::apps::skyline::make_query(setup); }
