#include "apps/skyline/sky_tree.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace spb::apps::skyline {
namespace {

constexpr unsigned kAll = (1U << kDimensions) - 1;

/// Returns a bit for each dimension in which `point` is no better than the pivot. A point can
/// dominate another only if its region's bits are a subset of the other's.
unsigned region_of(const Point& point, const Point& pivot) {
  unsigned bits = 0;
  for (unsigned i = 0; i < kDimensions; ++i) bits |= (point[i] >= pivot[i] ? 1U : 0U) << i;
  return bits;
}

/// Chooses the point whose worst coordinate, as a share of the range, is least. That point lies
/// near the diagonal, and so divides the rest evenly. The sum of the coordinates breaks ties, so no
/// other point dominates the pivot.
Point choose_pivot(std::span<const Point> points) {
  Point low = points.front();
  Point high = low;
  for (const Point& point : points) {
    for (std::size_t i = 0; i < kDimensions; ++i) {
      low[i] = std::min(low[i], point[i]);
      high[i] = std::max(high[i], point[i]);
    }
  }
  std::array<float, kDimensions> scale{};
  for (std::size_t i = 0; i < kDimensions; ++i)
    scale[i] = 1 / (static_cast<float>(std::int64_t{high[i]} - low[i]) + 1);
  const auto sum = [](const Point& point) {
    return std::accumulate(point.begin(), point.end(), std::int64_t{0});
  };
  const Point* best = &points.front();
  float least = 2;
  for (const Point& point : points) {
    float worst = 0;
    for (std::size_t i = 0; i < kDimensions; ++i)
      worst = std::max(worst, static_cast<float>(std::int64_t{point[i]} - low[i]) * scale[i]);
    if (worst > least || (worst == least && sum(point) >= sum(*best))) continue;
    best = &point;
    least = worst;
  }
  return *best;
}

// NOLINTBEGIN(misc-no-recursion): each level has a small share of the points of the one above
class SkyTree {
 public:
  struct Node {
    Point pivot;
    unsigned region;  // The node's region around its parent's pivot.
    std::vector<Node> children;
  };

  /// `spare` is scratch space as long as `points`. The call overwrites both.
  Node build(std::span<Point> points, std::span<Point> spare, unsigned own_region) {
    Node node{.pivot = choose_pivot(points), .region = own_region, .children = {}};
    std::array<std::size_t, kAll + 1> starts{};
    std::size_t kept = 0;
    for (const Point& point : points) {
      if (const unsigned region = region_of(point, node.pivot); region != kAll) {
        ++starts[region];
        points[kept++] = point;
      } else if (point == node.pivot) {
        found.push_back(point);
      }
    }
    if (kept == 0) return node;
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), std::size_t{0});
    auto ends = starts;
    for (const Point& point : points.first(kept))
      spare[ends[region_of(point, node.pivot)]++] = point;
    for (unsigned region = 0; region < kAll; ++region) {
      const auto own = spare.subspan(starts[region], ends[region] - starts[region]);
      const auto beaten = std::ranges::remove_if(
          own, [&](const Point& point) { return any_dominates(node.children, point, region); });
      if (const std::size_t left = own.size() - beaten.size(); left != 0) {
        node.children.push_back(build(own.first(left), points.first(left), region));
      }
    }
    return node;
  }

  std::vector<Point> found;

 private:
  static bool any_dominates(const std::vector<Node>& nodes, const Point& point, unsigned region) {
    for (const Node& node : nodes) {
      if (node.region > region) break;
      if ((node.region & ~region) != 0) continue;
      const unsigned inner = region_of(point, node.pivot);
      if (inner == kAll || any_dominates(node.children, point, inner)) return true;
    }
    return false;
  }
};
// NOLINTEND(misc-no-recursion)

}  // namespace

std::vector<Point> skyline_of(std::vector<Point> points) {
  if (points.empty()) return points;
  std::vector<Point> spare(points.size());
  SkyTree tree;
  tree.build(points, spare, 0);
  std::ranges::sort(tree.found);
  return std::move(tree.found);
}

}  // namespace spb::apps::skyline
