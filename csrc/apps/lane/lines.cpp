#include "apps/lane/lines.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <numbers>
#include <opencv2/imgproc.hpp>

namespace spb::apps::lane {
namespace {

constexpr int kFirstThreshold = 225;
constexpr int kThresholdStep = 5;

constexpr int kFits = 3;

/// The line x = x0 + slope * y. This form suits every line that is not horizontal.
struct Line {
  double x0;
  double slope;

  [[nodiscard]] Segment from_row(int bottom) const {
    return {.from = {cvRound(x0 + (slope * bottom)), bottom}, .to = {cvRound(x0), 0}};
  }
};

/// Fits the line, by least squares, to the points within `reach` of it. Returns the number of those
/// points, or 0 if they make no line.
double refit(Line& line, const std::vector<cv::Point>& points, double reach) {
  const double most_off = reach * std::hypot(1, line.slope);
  double count = 0;
  cv::Point2d sum;
  cv::Point2d sum_times_y;
  for (const cv::Point2d point : points) {
    if (std::abs(point.x - line.x0 - (line.slope * point.y)) > most_off) continue;
    count += 1;
    sum += point;
    sum_times_y += point * point.y;
  }
  const cv::Point2d spread = (sum_times_y * count) - (sum * sum.y);
  if (spread.y <= 0) return 0;
  line.slope = spread.x / spread.y;
  line.x0 = (sum.x - (line.slope * sum.y)) / count;
  return count;
}

}  // namespace

bool Segment::leans_to(const Side& side) const {
  const double theta = std::atan2(to.x - from.x, from.y - to.y);
  const double folded = theta < 0 ? theta + std::numbers::pi : theta;
  return folded >= side.least_theta && folded <= side.most_theta;
}

// One Hough transform at the lowest threshold finds the lines of every higher threshold, sorted by
// their votes.
std::vector<cv::Vec2f> strongest_lines(const cv::Mat& edges, const Side& side, int wanted) {
  std::vector<cv::Vec3f> voted;
  cv::HoughLines(edges, voted, 1, std::numbers::pi / 180, kThresholdStep, 0, 0, side.least_theta,
                 side.most_theta);
  const auto enough = static_cast<std::size_t>(wanted);
  const int last_votes = voted.size() < enough ? 0 : static_cast<int>(voted[enough - 1][2]);
  int threshold = kFirstThreshold;
  while (threshold > kThresholdStep && threshold >= last_votes) threshold -= kThresholdStep;

  std::vector<cv::Vec2f> lines;
  for (const cv::Vec3f& line : voted) {
    if (static_cast<int>(line[2]) <= threshold) break;
    lines.emplace_back(line[0], line[1]);
  }
  return lines;
}

std::optional<Segment> fit_border(const std::vector<Segment>& segments, const Side& side,
                                  const std::vector<cv::Point>& edges, double reach, int bottom) {
  std::optional<Segment> best;
  double best_count = 0;
  for (const Segment& segment : segments) {
    if (!segment.leans_to(side)) continue;
    const cv::Point2d span = segment.to - segment.from;
    Line line{.x0 = segment.from.x - (segment.from.y * span.x / span.y), .slope = span.x / span.y};
    // A segment outlines the mask, and so lies beside the marking. The first fit therefore looks
    // further.
    double count = refit(line, edges, kMaskWidth + reach);
    for (int fit = 0; fit < kFits; ++fit) count = refit(line, edges, reach);
    if (count > best_count && line.from_row(bottom).leans_to(side)) {
      best = line.from_row(bottom);
      best_count = count;
    }
  }
  return best;
}

}  // namespace spb::apps::lane
