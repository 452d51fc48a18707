#include "apps/common/video/video_input.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <stdexcept>

#include "spbench/memory.hpp"

namespace spb::apps {

void Frame::find_changes() {
  has_changes_ = !loaded_.empty() && loaded_.size() == bytes_of(image_);
  if (has_changes_) changes_.find(loaded_, pixels_of(image_));
}

void Frame::add_to(DeferredDigest& digest) const {
  has_changes_ ? digest.add(loaded_, changes_) : digest.add(pixels_of(image_));
}

void Frame::pack_image(Packer& out) const {
  out.value(std::array{image_.rows, image_.cols, image_.type()});
  out.list(pixels_of(image_));
}

void Frame::unpack_image(Unpacker& in) {
  const auto [rows, columns, type] = in.value<std::array<int, 3>>();
  buffer_.create(rows, columns, type);
  const std::span<const char> pixels = in.bytes();
  if (pixels.size() != bytes_of(buffer_)) throw std::length_error("a frame is not of its size");
  std::ranges::copy(pixels, buffer_.ptr<char>());
  image_ = buffer_;
}

VideoInput::VideoInput(const Setup& setup) : path_(setup.input_path), reader_(path_) {
  cv::Mat first;
  decode(first);  // A frame is decoded, because the header may give the size before rotation.
  size_ = first.size();
  // A deferred output takes as much memory again as the input.
  if (setup.in_memory) load(bytes_of(first) * (setup.output_path.empty() ? 1 : 2));
  rewind();
}

void VideoInput::load(std::uint64_t bytes_per_frame) {
  // The frames are first counted, without keeping any, and only for as long as they would fit.
  const std::uint64_t available = available_memory();
  for (;; reader_.skip()) {
    require_memory(path_, reader_.position() * bytes_per_frame, available);
    if (reader_.at_end()) break;
  }
  reader_.rewind();
  while (!reader_.at_end()) decode(loaded_.emplace_back());
}

void VideoInput::decode(cv::Mat& image) {
  reader_.read(image);
  if (reader_.at_end()) length_ = reader_.position();
}

bool VideoInput::at_end() const noexcept {
  return loaded_.empty() ? reader_.at_end() : next_ == loaded_.size();
}

void VideoInput::read(Frame& frame) {
  if (loaded_.empty()) decode(frame.buffer_);
  frame.image_ = loaded_.empty() ? frame.buffer_ : loaded_[next_++];
  frame.loaded_ = loaded_.empty() ? std::span<const char>() : pixels_of(frame.image_);
  frame.has_changes_ = false;
}

void VideoInput::rewind() {
  if (loaded_.empty()) reader_.rewind();
  next_ = 0;
}

void VideoInput::add_remarks(Remarks& remarks) const {
  if (reader_.passed_damage()) {
    remarks.warnings.push_back(
        {.code = "video_damaged",
         .message =
             "The input " + path_ + " has parts that do not decode. They were passed over."});
  }
  const std::uint64_t declared = reader_.declared_frames();
  if (!length_ || declared == 0) return;
  const std::string header =
      "The input " + path_ + " declares " + std::to_string(declared) + " frames";
  // A count that is computed from a header's duration is often one too high.
  if (*length_ + 1 < declared) {
    remarks.warnings.push_back(
        {.code = "video_ends_early",
         .message = header + ", and only " + std::to_string(*length_) +
                    " decode, which were used. It is cut short or damaged, or its header is wrong, "
                    "as it often is after trimming or at a variable frame rate."});
  } else if (*length_ == declared + 1) {
    remarks.warnings.push_back(
        {.code = "video_may_be_longer",
         .message = header +
                    ", and has more. OpenCV stops one frame past such a count, so any "
                    "others were not used. `ffmpeg -i IN -c copy OUT.mkv` writes a true header."});
  }
}

}  // namespace spb::apps
