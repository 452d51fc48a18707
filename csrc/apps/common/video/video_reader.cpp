#include "apps/common/video/video_reader.hpp"

#include <cmath>
#include <opencv2/videoio/registry.hpp>
#include <utility>
#include <vector>

#include "spbench/errors.hpp"

namespace spb::apps {
namespace {

constexpr int kVersion = (CV_VERSION_MAJOR * 100) + CV_VERSION_MINOR;
constexpr int kTriesPastDamage = 64;
constexpr std::uint64_t kMostTimedFrames = 20'000;

/// FFmpeg takes a .txt, .nfo or .bin file for text art, and plays it as a video of a terminal.
bool is_text_art(const cv::VideoCapture& capture) {
  const auto codec = static_cast<std::int64_t>(capture.get(cv::CAP_PROP_FOURCC));
  return codec == cv::VideoWriter::fourcc('a', 'n', 's', 'i') ||
         codec == cv::VideoWriter::fourcc('b', 'i', 'n', 't');
}

void apply(const Mirror& mirror, cv::Mat& frame) {
  const bool swaps = std::abs(mirror.b) > std::abs(mirror.a);
  if (swaps) frame = frame.t();
  if ((swaps ? mirror.c : mirror.a) < 0) cv::flip(frame, frame, 1);
  if ((swaps ? mirror.b : mirror.d) < 0) cv::flip(frame, frame, 0);
}

}  // namespace

VideoReader::VideoReader(std::string path) : path_(std::move(path)) { rewind(); }

// Seeking is not exact in every container, so the file is opened again.
void VideoReader::rewind() {
  take_opened_codec();
  take_mirror();
  // Only FFmpeg is tried where OpenCV has it. The other back ends would take a name that FFmpeg
  // refused for a pipeline or a series of images.
  if (cv::videoio_registry::hasBackend(cv::CAP_FFMPEG)) {
    std::vector<int> settings;
#if CV_VERSION_MAJOR * 100 + CV_VERSION_MINOR >= 407
    // This covers an FFmpeg that codec_hook.cpp cannot reach.
    settings = {cv::CAP_PROP_N_THREADS, 1};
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
  codec_ = take_opened_codec();
  mirror_ = take_mirror();
  if (codec_ != nullptr) coded_size_ = current_size(codec_);
  capture_.set(cv::CAP_PROP_ORIENTATION_AUTO, 1);
  // OpenCV 4.6 applies a quarter turn in the wrong direction. A phone that is held upright records
  // such a turn.
  upside_down_ = kVersion == 406 && cvRound(capture_.get(cv::CAP_PROP_ORIENTATION_META)) % 180 != 0;
  at_end_ = false;
  position_ = 0;
}

void VideoReader::read(cv::Mat& frame) {
  if (!capture_.retrieve(frame) || frame.type() != CV_8UC3) {
    refuse("has a frame, number " + std::to_string(position_) + ", that does not convert to BGR");
  }
  if (upside_down_) cv::rotate(frame, frame, cv::ROTATE_180);
  if (mirror_) apply(*mirror_, frame);
  skip();
}

void VideoReader::skip() {
  ++position_;
  at_end_ = !capture_.grab();
  // OpenCV fails in the same way at the end and at a packet that does not decode, so it is tried
  // again.
  for (int tries = 0; at_end_ && tries < kTriesPastDamage && position_ + 1 < declared_frames();
       ++tries) {
    at_end_ = !capture_.grab();
    passed_damage_ |= !at_end_;
  }
  if (!at_end_ && codec_ != nullptr && current_size(codec_) != coded_size_) {
    refuse("changes its size near frame " + std::to_string(position_) +
           ", which OpenCV decodes wrongly. `ffmpeg -i IN OUT.mkv` scales it to one size");
  }
}

double VideoReader::frames_per_second(const std::string& path) {
  VideoReader reader(path);
  const double declared = reader.capture_.get(cv::CAP_PROP_FPS);
  const double first_ms = reader.capture_.get(cv::CAP_PROP_POS_MSEC);
  double last_ms = first_ms;
  double gap_ms = 0;
  double frames = 1;
  // OpenCV gives no time to the last frames of some codecs, so the count ends before those.
  for (reader.skip(); !reader.at_end() && reader.position() < kMostTimedFrames; reader.skip()) {
    const double now_ms = reader.capture_.get(cv::CAP_PROP_POS_MSEC);
    if (now_ms <= last_ms) continue;
    gap_ms = now_ms - last_ms;
    last_ms = now_ms;
    frames = static_cast<double>(reader.position() + 1);
  }
  const double length_ms = last_ms - first_ms + gap_ms;
  // Times are rounded, so the header holds if it gives the same length within half a frame.
  const bool header_holds = gap_ms == 0 || std::abs((declared * length_ms / 1000) - frames) < 0.5;
  return header_holds ? declared : 1000 * frames / length_ms;
}

std::uint64_t VideoReader::declared_frames() const {
  const double count = capture_.get(cv::CAP_PROP_FRAME_COUNT);
  return count > 0 && count < 1e15 ? static_cast<std::uint64_t>(count) : 0;
}

void VideoReader::refuse(const std::string& cause) const {
  throw InputError("the input " + path_ + " " + cause);
}

}  // namespace spb::apps
