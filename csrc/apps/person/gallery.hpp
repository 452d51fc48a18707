// The people whom the application knows, as local binary pattern histograms of their faces.
#pragma once

#include <opencv2/core.hpp>
#include <opencv2/face.hpp>
#include <string>
#include <string_view>
#include <vector>

#include "apps/common/photos/photo_folder.hpp"
#include "spbench/application.hpp"

namespace spb::apps::person {

struct Match {
  std::string_view name;  ///< The name of the nearest person, or kUnknown.
  double distance = 0;    ///< The distance to the nearest person.
};
inline constexpr std::string_view kUnknown = "unknown";

class Gallery {
 public:
  /// Trains on the folder of the parameter `train`. Throws InputError if it shows nobody.
  explicit Gallery(const Params& params);

  /// Several threads may call this at once.
  [[nodiscard]] Match recognise(const cv::Mat& grey, const cv::Rect& face) const;
  /// Returns this gallery's own copy of a name that another rank sent. Throws InputError if the
  /// name is not known here.
  [[nodiscard]] std::string_view own_copy(std::string_view name) const;
  void add_remarks(Remarks& remarks) const;

 private:
  void learn(const std::string& name, const cv::Mat& grey, const cv::Rect& face);

  double threshold_;
  double ratio_;
  cv::Ptr<cv::face::LBPHFaceRecognizer> model_;
  std::vector<std::string> names_;  // The names, indexed by the model's labels.
  std::string untrained_;           // A list of the subfolders that have no usable photo.
  Skipped skipped_;
};

}  // namespace spb::apps::person
