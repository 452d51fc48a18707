#include "apps/person/detector.hpp"

#include <algorithm>
#include <cstddef>
#include <opencv2/imgproc.hpp>
#include <tuple>

namespace spb::apps::person {
namespace {

cv::Size square(double side) { return {cvRound(side), cvRound(side)}; }
int longer_side(const cv::Mat& image) { return std::max(image.rows, image.cols); }

bool load(cv::CascadeClassifier& cascade, const std::string& path) {
  try {
    return cascade.load(path);
  } catch (const cv::Exception&) {
    return false;
  }
}

}  // namespace

Detector::Detector(const Params& params)
    : scale_(params.number("scale")),
      neighbours_(static_cast<int>(params.integer("neighbours"))),
      min_face_(params.number("min_face")),
      max_face_(params.number("max_face")) {
  if (min_face_ > max_face_) {
    throw InputError("-param min_face=" + params.text("min_face") +
                     " is above max_face, which is " + params.text("max_face") + ".");
  }
  if (const std::string& path = params.text("cascade"); !load(cascade_, path)) {
    throw InputError("-param cascade: " + path + " is not a cascade that OpenCV reads.");
  }
}

std::vector<cv::Rect> Detector::faces(const cv::Mat& grey) {
  std::vector<cv::Rect> found;
  const cv::Size most = square(max_face_ * longer_side(grey));
  // OpenCV would take a size of 0 for no limit.
  if (most.width < cascade_.getOriginalWindowSize().width) return found;
  cv::equalizeHist(grey, equalised_);
  cascade_.detectMultiScale(equalised_, found, scale_, neighbours_, 0,
                            square(min_face_ * longer_side(grey)), most);
  std::ranges::sort(found, {},
                    [](const cv::Rect& box) { return std::tuple(box.x, box.y, box.width); });
  return found;
}

// A photo is framed in its own way, so the settings for the video's frames do not apply.
std::optional<cv::Rect> Detector::subject(const cv::Mat& grey) {
  cv::equalizeHist(grey, equalised_);
  // The detector's window is larger than the face in it.
  const int margin = std::min(grey.rows, grey.cols) / 8;
  cv::Mat framed;
  cv::copyMakeBorder(equalised_, framed, margin, margin, margin, margin, cv::BORDER_REPLICATE);
  std::vector<cv::Rect> found;
  std::vector<int> votes;
  cascade_.detectMultiScale(framed, found, votes, 1.1, 2, 0, square(0.08 * longer_side(grey)));
  if (found.empty()) return std::nullopt;
  // The face with the most votes is chosen, because the largest may be a print on a shirt.
  const auto surest = std::ranges::max_element(votes) - votes.begin();
  return found[static_cast<std::size_t>(surest)] - cv::Point(margin, margin);
}

}  // namespace spb::apps::person
