// Finding faces with a Haar cascade.
#pragma once

#include <opencv2/core.hpp>
#include <opencv2/objdetect.hpp>
#include <optional>
#include <string>
#include <vector>

#include "spbench/params.hpp"

namespace spb::apps::person {

/// Each thread needs its own Detector, because a cv::CascadeClassifier keeps the image that it
/// works on.
class Detector {
 public:
  /// Loads the cascade. Throws InputError.
  explicit Detector(const Params& params);

  /// The faces in a grey frame, from left to right.
  std::vector<cv::Rect> faces(const cv::Mat& grey);
  /// Finds the face that a grey training photo shows. The face may fill the photo.
  std::optional<cv::Rect> subject(const cv::Mat& grey);

 private:
  cv::CascadeClassifier cascade_;
  double scale_;
  int neighbours_;
  double min_face_;
  double max_face_;
  cv::Mat equalised_;
};

}  // namespace spb::apps::person
