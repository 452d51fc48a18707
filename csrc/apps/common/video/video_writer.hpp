// Encoding a video file, on the calling thread.
#pragma once

#include <cstdint>
#include <opencv2/core.hpp>
#include <opencv2/videoio.hpp>
#include <string>

namespace spb::apps {

class VideoWriter {
 public:
  /// The suffix of `path` chooses the codec: FFV1, which is lossless, for .mkv, Motion JPEG for
  /// .avi, and otherwise MPEG-4. Every build of FFmpeg has those three.
  VideoWriter(std::string path, cv::Size size, double frames_per_second);

  void write(const cv::Mat& frame);
  /// Throws unless the file has every frame.
  void close();

 private:
  std::string path_;
  cv::VideoWriter writer_;
  cv::Mat coloured_;
  cv::Mat fitted_;
  std::uint64_t frames_ = 0;
};

}  // namespace spb::apps
