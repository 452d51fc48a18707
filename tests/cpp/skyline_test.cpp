// The skyline against a comparison of every pair, on points of which many are equal.
#include "apps/skyline/sky_tree.hpp"
#include "support.hpp"

namespace spb::detail::testing {
namespace {

TEST(Skyline, EqualPointsStayOrGoTogether) {
  using apps::skyline::Point;
  for (std::uint64_t seed = 0; seed < 30; ++seed) {
    Random random(seed);
    std::vector<Point> points(random.between<std::size_t>(1, 300));
    for (Point& point : points) std::ranges::generate(point, [&] { return random.between(0, 3); });
    points.resize(2 * points.size());
    std::copy_n(points.begin(), points.size() / 2, points.rbegin());
    std::vector<Point> expected;
    std::ranges::copy_if(points, std::back_inserter(expected), [&](const Point& point) {
      return std::ranges::none_of(points, [&](const Point& other) {
        return other != point && std::ranges::equal(other, point, std::less_equal());
      });
    });
    std::ranges::sort(expected);
    ASSERT_EQ(apps::skyline::skyline_of(points), expected) << seed;
  }
}

}  // namespace
}  // namespace spb::detail::testing
