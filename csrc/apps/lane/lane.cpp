// Finds the borders of the lane ahead in each frame of a video, and draws them.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numbers>
#include <opencv2/imgproc.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "apps/common/csv.hpp"
#include "apps/common/video/video_chain.hpp"
#include "apps/lane/lines.hpp"
#include "spbench/application.hpp"
#include "spbench/items.hpp"

namespace spb::apps::lane {
namespace {

constexpr int kSegmentVotes = 4;
// This distance from the middle of a marking takes in both of its edges.
constexpr double kMarkingReach = 7;
constexpr double kReferenceRows = 360;  // Lengths in pixels are given for a frame of this height.

struct Road : Frame {
  static constexpr std::string_view kColumns = "frame,kind,x1,y1,x2,y2\n";

  int top = 0;  // The row of the frame that is row 0 in all the images and segments below.
  cv::Mat grey;
  cv::Mat edges;
  cv::Mat line_mask;
  cv::Mat segment_mask;
  std::vector<Segment> segments;
  std::array<std::optional<Segment>, kSides.size()> borders;

  void append_rows(std::string& table, std::uint64_t frame) const {
    const auto append = [&](std::string_view kind, const Segment& line) {
      append_row(table, frame, kind, line.from.x, top + line.from.y, line.to.x, top + line.to.y);
    };
    for (std::size_t side = 0; side < kSides.size(); ++side) {
      if (const auto& border = borders[side]) append(kSides[side].name, *border);
    }
    for (const Segment& segment : segments) append("segment", segment);
  }
};

void blank(cv::Mat& mask, cv::Size size) {
  mask.create(size, CV_8U);
  mask.setTo(0);
}

/// The seven operators. Each replica has a copy of this object, and so has its own scratch images.
class Steps {
 public:
  explicit Steps(const Params& params)
      : road_top_(params.number("road_top")),
        road_width_(params.number("road_width")),
        lines_(static_cast<int>(params.integer("lines"))),
        min_length_(params.number("min_length")),
        max_gap_(params.number("max_gap")) {}

  void segment(Road& road) const {
    const cv::Mat& image = road.image();
    road.top = std::min(cvRound(road_top_ * image.rows), image.rows - 1);
    cv::cvtColor(image.rowRange(road.top, image.rows), road.grey, cv::COLOR_BGR2GRAY);
  }

  /// The road narrows with distance. The image is masked to the road only after edge detection,
  /// because the mask's sides would otherwise be edges.
  void canny1(Road& road) {
    cv::Canny(road.grey, road.edges, 50, 250);
    if (scratch_.size() != road.edges.size()) {
      blank(scratch_, road.edges.size());
      const int right = scratch_.cols - 1;
      const int inset = cvRound(right * (1 - road_width_) / 2);
      const std::vector<cv::Point> corners{
          {0, scratch_.rows}, {inset, 0}, {right - inset, 0}, {right, scratch_.rows}};
      cv::fillConvexPoly(scratch_, corners, 255);
    }
    cv::bitwise_and(road.edges, scratch_, road.edges);
  }

  /// Each side has its own threshold, or a solid border would take every line from a dashed one.
  void hough_t(Road& road) const {
    blank(road.line_mask, road.edges.size());
    const double far = road.edges.cols + road.edges.rows;
    for (const Side& side : kSides) {
      for (const cv::Vec2f& line : strongest_lines(road.edges, side, lines_)) {
        const cv::Point2d normal(std::cos(line[1]), std::sin(line[1]));
        const cv::Point2d along(-normal.y * far, normal.x * far);
        cv::line(road.line_mask, (normal * line[0]) - along, (normal * line[0]) + along, 255,
                 kMaskWidth);
      }
    }
  }

  void hough_p(Road& road) {
    blank(road.segment_mask, road.edges.size());
    for (const cv::Vec4i& ends : find_segments(road.edges, road)) {
      cv::line(road.segment_mask, {ends[0], ends[1]}, {ends[2], ends[3]}, 255, kMaskWidth);
    }
  }

  void bitwise(Road& road) {
    cv::bitwise_and(road.line_mask, road.segment_mask, scratch_);
    cv::threshold(scratch_, road.line_mask, 127, 255, cv::THRESH_BINARY);
  }

  void canny2(Road& road) {
    cv::Canny(road.line_mask, scratch_, 100, 350);
    road.segments.clear();
    for (const cv::Vec4i& ends : find_segments(scratch_, road)) {
      const Segment found{.from = {ends[0], ends[1]}, .to = {ends[2], ends[3]}};
      if (std::ranges::any_of(kSides, [&](const Side& side) { return found.leans_to(side); })) {
        road.segments.push_back(found);
      }
    }
    cv::findNonZero(road.edges, points_);
    for (std::size_t side = 0; side < kSides.size(); ++side) {
      road.borders[side] = fit_border(road.segments, kSides[side], points_,
                                      kMarkingReach * scale(road), road.edges.rows - 1);
    }
  }

  static void overlap(Road& road) {
    const int width = std::max(1, cvRound(2 * scale(road)));
    cv::Mat canvas = road.canvas().rowRange(road.top, road.image().rows);
    for (const Segment& each : road.segments) {
      cv::line(canvas, each.from, each.to, {0, 160, 255}, width);
    }
    for (const auto& border : road.borders) {
      if (border) cv::line(canvas, border->from, border->to, {255, 140, 0}, width);
    }
  }

 private:
  static double scale(const Road& road) { return road.image().rows / kReferenceRows; }

  const std::vector<cv::Vec4i>& find_segments(const cv::Mat& edges, const Road& road) {
    cv::HoughLinesP(edges, found_, 1, std::numbers::pi / 180, kSegmentVotes,
                    min_length_ * scale(road), max_gap_ * scale(road));
    return found_;
  }

  double road_top_;
  double road_width_;
  int lines_;
  double min_length_;
  double max_gap_;
  cv::Mat scratch_;
  std::vector<cv::Vec4i> found_;
  std::vector<cv::Point> points_;
};

// A segment is packed field by field, because cv::Point is trivially copyable only in some releases
// of OpenCV.
void pack_segment(const Segment& line, Packer& out) {
  out.value(std::array{line.from.x, line.from.y, line.to.x, line.to.y});
}

Segment unpack_segment(Unpacker& in) {
  const auto ends = in.value<std::array<int, 4>>();
  return {.from = {ends[0], ends[1]}, .to = {ends[2], ends[3]}};
}

class Lane final : public SerialisingVideoChain<Road> {
 public:
  explicit Lane(const Setup& setup) : SerialisingVideoChain(setup), steps_(setup.params) {}

  std::vector<OperatorSpec> operators() override {
    const auto spec = [this](const char* name, auto step) {
      return each_item<Road>(name,
                             [steps = steps_, step](Road& road) mutable { (steps.*step)(road); });
    };
    return finding_changes<Road>({spec("Segment", &Steps::segment), spec("Canny1", &Steps::canny1),
                                  spec("HoughT", &Steps::hough_t), spec("HoughP", &Steps::hough_p),
                                  spec("Bitwise", &Steps::bitwise), spec("Canny2", &Steps::canny2),
                                  each_item<Road>("Overlap", &Steps::overlap)});
  }

 protected:
  void pack_findings(const Road& road, Packer& out) const override {
    out.value(road.top);
    out.value(road.segments.size());
    for (const Segment& segment : road.segments) pack_segment(segment, out);
    for (const auto& border : road.borders) {
      out.value(border.has_value());
      if (border) pack_segment(*border, out);
    }
  }
  void unpack_findings(Road& road, Unpacker& in) const override {
    in.value(road.top);
    road.segments.resize(in.value<std::size_t>());
    for (Segment& segment : road.segments) segment = unpack_segment(in);
    for (auto& border : road.borders) {
      border = in.value<bool>() ? std::optional(unpack_segment(in)) : std::nullopt;
    }
  }

 private:
  Steps steps_;
};

}  // namespace
}  // namespace spb::apps::lane

SPB_APPLICATION(setup) {
  cv::setNumThreads(1);  // All parallelism must come from the PPI.
  return std::make_unique<spb::apps::lane::Lane>(setup);
}
