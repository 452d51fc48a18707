#include "apps/common/video/video_writer.hpp"

#include <strings.h>

#include <cmath>
#include <filesystem>
#include <opencv2/imgproc.hpp>
#include <stdexcept>
#include <utility>

#include "apps/common/video/video_reader.hpp"
#include "spbench/errors.hpp"

namespace spb::apps {
namespace {

int codec_for(const std::filesystem::path& path) {
  const std::string suffix = path.extension();
  if (strcasecmp(suffix.c_str(), ".mkv") == 0) return cv::VideoWriter::fourcc('F', 'F', 'V', '1');
  if (strcasecmp(suffix.c_str(), ".avi") == 0) return cv::VideoWriter::fourcc('M', 'J', 'P', 'G');
  return cv::VideoWriter::fourcc('m', 'p', '4', 'v');
}

/// Rounds a size up to even numbers, because OpenCV would cut off an odd last row or column.
cv::Size even(cv::Size size) {
  return {size.width + (size.width % 2), size.height + (size.height % 2)};
}

std::uint64_t frames_in(const std::string& path) {
  try {
    VideoReader reader(path);
    while (!reader.at_end()) reader.skip();
    return reader.position();
  } catch (const InputError&) {
    return 0;
  }
}

}  // namespace

VideoWriter::VideoWriter(std::string path, cv::Size size, double frames_per_second)
    : path_(std::move(path)) {
  // MPEG-4 holds the rate as a fraction of 16-bit numbers. A file may also declare none.
  const bool usable = frames_per_second >= 0.01 && frames_per_second <= 600;
  const double rate = usable ? std::round(frames_per_second * 100) / 100 : 25;
  if (!writer_.open(path_, codec_for(path_), rate, even(size))) {
    throw InputError("-output: OpenCV cannot write a video of " + std::to_string(size.width) +
                     " by " + std::to_string(size.height) + " pixels in this format. Try .mkv.");
  }
}

void VideoWriter::write(const cv::Mat& frame) {
  ++frames_;
  const cv::Mat* ready = &frame;
  if (frame.channels() == 1) {
    cv::cvtColor(frame, coloured_, cv::COLOR_GRAY2BGR);
    ready = &coloured_;
  }
  if (frame.size() != even(frame.size())) {
    cv::copyMakeBorder(*ready, fitted_, 0, frame.rows % 2, 0, frame.cols % 2, cv::BORDER_REPLICATE);
    ready = &fitted_;
  }
  writer_.write(*ready);
}

// OpenCV reports no failed write, so the file is read back.
void VideoWriter::close() {
  writer_.release();
  if (const std::uint64_t found = frames_in(path_); found != frames_) {
    throw std::runtime_error("only " + std::to_string(found) + " of " + std::to_string(frames_) +
                             " frames could be written. The disk may be full");
  }
}

}  // namespace spb::apps
