// The geometry of lane detection: which lines count, and the border that segments make.
#pragma once

#include <array>
#include <cstdint>
#include <opencv2/core.hpp>
#include <optional>
#include <vector>

namespace spb::apps::lane {

inline constexpr int kMaskWidth = 8;  // The width of the lines in a mask, in pixels.

/// One side of the lane, as the angles of its lines' normals, in radians. Lines that are nearly
/// level belong to neither.
struct Side {
  const char* name;
  double least_theta;
  double most_theta;
};
inline constexpr std::array<Side, 2> kSides{
    {{.name = "left", .least_theta = 0.09, .most_theta = 1.48},
     {.name = "right", .least_theta = 1.66, .most_theta = 3.14}}};

struct Segment {
  cv::Point from;
  cv::Point to;

  [[nodiscard]] bool leans_to(const Side& side) const;
};

/// Returns the (rho, theta) of the side's lines that pass a vote threshold. The threshold goes down
/// from 225 in steps of 5 until `wanted` lines pass, and stops at 5.
std::vector<cv::Vec2f> strongest_lines(const cv::Mat& edges, const Side& side, int wanted);

/// Returns the side's border, from the row `bottom` up to row 0. Each of the side's segments is
/// fitted to the edge pixels within `reach` of its line, and the fit with the most pixels wins.
std::optional<Segment> fit_border(const std::vector<Segment>& segments, const Side& side,
                                  const std::vector<cv::Point>& edges, double reach, int bottom);

}  // namespace spb::apps::lane
