// Three things about FFmpeg's codecs that OpenCV gives no way to set or to see.
//
// First, OpenCV gives a decoder a thread for each CPU, whatever cv::setNumThreads says, and before
// 4.7 it has no setting for that. Those threads would decode ahead of the source's stamp, and on
// cores that a sequential run is not meant to have. Second, when a stream changes its size, OpenCV
// goes on converting frames at the old size, from memory that is not theirs. Third, it takes a
// display matrix that mirrors the picture for a turn.
//
// This plug-in comes before libavcodec in the search for OpenCV's symbols. The plug-in's
// avcodec_open2 therefore sees each codec just before it is opened, and remembers the codec for the
// calling thread.
#pragma once

#include <opencv2/core.hpp>
#include <optional>

namespace spb::apps {

/// Returns the codec that this thread opened last, and forgets it, so a second call returns null.
void* take_opened_codec() noexcept;
/// Returns the frame size that the codec is decoding now.
cv::Size current_size(void* codec) noexcept;

/// The first two rows and columns of a display matrix. A point (x, y) is shown at
/// (ax + cy, bx + dy).
struct Mirror {
  int a, b, c, d;
};
/// Returns the matrix of the video that this thread opened last if it mirrors, and forgets it.
/// OpenCV is told that such a video is not turned.
std::optional<Mirror> take_mirror() noexcept;

}  // namespace spb::apps
