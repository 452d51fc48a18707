#include "apps/video/video_reader.hpp"

#include <opencv2/videoio/registry.hpp>
#include <utility>
#include <vector>

#include "spbench/errors.hpp"

namespace spb::apps {
namespace {

/// FFmpeg takes a .txt, .nfo or .bin file for text art, and plays it as a video of a terminal.
bool is_text_art(const cv::VideoCapture& capture) {
  const auto codec = static_cast<std::int64_t>(capture.get(cv::CAP_PROP_FOURCC));
  return codec == cv::VideoWriter::fourcc('a', 'n', 's', 'i') ||
         codec == cv::VideoWriter::fourcc('b', 'i', 'n', 't');
}

}  // namespace

VideoReader::VideoReader(std::string path) : path_(std::move(path)) { rewind(); }

// Seeking is not exact in every container, so the file is opened again.
void VideoReader::rewind() {
  // The other back ends take a name that FFmpeg refused for a pipeline or a series of images.
  if (cv::videoio_registry::hasBackend(cv::CAP_FFMPEG)) {
    std::vector<int> settings;
#if CV_VERSION_MAJOR * 100 + CV_VERSION_MINOR >= 407
    settings = {cv::CAP_PROP_N_THREADS, 1};  // for an FFmpeg that codec_threads.cpp cannot reach
#endif
    capture_.open(path_, cv::CAP_FFMPEG, settings);
  } else {
    capture_.open(path_);
  }
  if (!capture_.isOpened()) {
    refuse("is not a video that OpenCV decodes, or is cut short and has lost its index");
  }
  if (is_text_art(capture_)) refuse("is not a video");
  if (!capture_.grab()) refuse("has no frame that decodes: it is empty, damaged or cut short");
  at_end_ = false;
  position_ = 0;
}

void VideoReader::read(cv::Mat& frame) {
  if (!capture_.retrieve(frame) || frame.type() != CV_8UC3) {
    refuse("has a frame, number " + std::to_string(position_) + ", that does not convert to BGR");
  }
  skip();
}

void VideoReader::skip() {
  ++position_;
  at_end_ = !capture_.grab();
}

std::uint64_t VideoReader::declared_frames() const {
  const double count = capture_.get(cv::CAP_PROP_FRAME_COUNT);
  return count > 0 && count < 1e15 ? static_cast<std::uint64_t>(count) : 0;
}

void VideoReader::refuse(const std::string& cause) const {
  throw InputError("the input " + path_ + " " + cause);
}

}  // namespace spb::apps
