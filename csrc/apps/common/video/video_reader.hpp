// Decoding a video file, on the calling thread.
#pragma once

#include <cstdint>
#include <opencv2/core.hpp>
#include <opencv2/videoio.hpp>
#include <optional>
#include <string>

#include "apps/common/video/codec_hook.hpp"

namespace spb::apps {

/// The reader stays one frame ahead of its caller, because only decoding tells which frame is the
/// last.
class VideoReader {
 public:
  /// Throws InputError, which names the file, unless at least one frame decodes.
  explicit VideoReader(std::string path);

  [[nodiscard]] bool at_end() const noexcept { return at_end_; }
  /// Reads the next frame, upright and as 8-bit BGR whatever the file has. Do not call this at the
  /// end.
  void read(cv::Mat& frame);
  void skip();
  void rewind();

  /// How many frames have been read or skipped since the start.
  [[nodiscard]] std::uint64_t position() const noexcept { return position_; }
  [[nodiscard]] bool passed_damage() const noexcept { return passed_damage_; }
  /// Returns the frame count in the file's header, which may be too high or too low, or 0 if the
  /// header has none.
  [[nodiscard]] std::uint64_t declared_frames() const;
  /// The constant rate at which the file's frames last as long as they do by their own times. The
  /// header's rate may be any one of a video whose rate varies.
  static double frames_per_second(const std::string& path);

 private:
  [[noreturn]] void refuse(const std::string& cause) const;

  std::string path_;
  cv::VideoCapture capture_;
  void* codec_ = nullptr;  // The codec that `capture_` opened, or null if it is not known.
  cv::Size coded_size_;
  std::optional<Mirror> mirror_;
  bool upside_down_ = false;
  bool passed_damage_ = false;
  bool at_end_ = false;
  std::uint64_t position_ = 0;
};

}  // namespace spb::apps
