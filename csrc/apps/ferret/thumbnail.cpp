#include "apps/ferret/thumbnail.hpp"

#include <opencv2/imgproc.hpp>

#include "apps/common/photos/photo_folder.hpp"

namespace spb::apps::ferret {

void read_thumbnail(const std::filesystem::path& path, Thumbnail& thumbnail) {
  const cv::Size size(kSide, kSide);
  cv::Mat scaled;
  cv::resize(read_photo(path), scaled, size, 0, 0, cv::INTER_AREA);
  cv::cvtColor(scaled, cv::Mat(size, CV_8UC3, thumbnail.rgb.data()), cv::COLOR_BGR2RGB);
  cv::cvtColor(scaled, cv::Mat(size, CV_8UC3, thumbnail.hsv.data()), cv::COLOR_BGR2HSV_FULL);
}

}  // namespace spb::apps::ferret
