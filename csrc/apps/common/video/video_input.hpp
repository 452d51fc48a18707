// An application's input video, decoded as it is read or loaded for `-in-memory`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <opencv2/core.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "apps/common/video/deferred_digest.hpp"
#include "apps/common/video/video_reader.hpp"
#include "spbench/application.hpp"
#include "spbench/serialise.hpp"

namespace spb::apps {

/// An item of a video application. The application derives from Frame to add what its operators
/// pass on.
class Frame {
 public:
  [[nodiscard]] const cv::Mat& image() const noexcept { return image_; }

  /// Returns the image that goes to the sink. A derived item may hide this with its own result().
  [[nodiscard]] const cv::Mat& result() const noexcept { return image_; }

  /// Returns the image for drawing on. A loaded frame is copied first, because the input may loop.
  cv::Mat& canvas() {
    if (image_.data != buffer_.data) image_.copyTo(buffer_);
    image_ = buffer_;
    return image_;
  }

  /// Lists where a loaded frame has been drawn on. Call this after the last drawing.
  void find_changes();
  /// Adds the frame's pixels to the digest, at little cost if its changes have been found.
  void add_to(DeferredDigest& digest) const;

  void pack_image(Packer& out) const;
  void unpack_image(Unpacker& in);

 private:
  friend class VideoInput;
  cv::Mat image_;  // This shares its pixels with a loaded frame, or with `buffer_`.
  cv::Mat buffer_;
  std::span<const char> loaded_;  // These are the pixels of the loaded frame, if it was one.
  Changes changes_;
  bool has_changes_ = false;
};

inline std::uint64_t bytes_of(const cv::Mat& image) { return image.total() * image.elemSize(); }
inline std::span<const char> pixels_of(const cv::Mat& image) {
  return {image.ptr<char>(), bytes_of(image)};
}

class VideoInput {
 public:
  explicit VideoInput(const Setup& setup);

  [[nodiscard]] bool at_end() const noexcept;
  void read(Frame& frame);
  void rewind();

  /// The number of frames is known once the whole file has been decoded. The file's header is not
  /// trusted.
  [[nodiscard]] std::optional<std::uint64_t> length() const noexcept { return length_; }
  [[nodiscard]] std::uint64_t loaded_bytes() const {
    return loaded_.empty() ? 0 : loaded_.size() * bytes_of(loaded_.front());
  }
  [[nodiscard]] cv::Size size() const noexcept { return size_; }
  [[nodiscard]] double frames_per_second() const { return VideoReader::frames_per_second(path_); }
  /// Warns of a file that did not end where its header said it would.
  void add_remarks(Remarks& remarks) const;

 private:
  void load(std::uint64_t bytes_per_frame);
  void decode(cv::Mat& image);

  std::string path_;
  VideoReader reader_;
  cv::Size size_;
  std::optional<std::uint64_t> length_;
  std::vector<cv::Mat> loaded_;
  std::size_t next_ = 0;  // The index of the next frame in `loaded_`.
};

}  // namespace spb::apps
