// Two things about FFmpeg's codecs that OpenCV gives no way to set or to see.
//
// OpenCV gives a decoder a thread for each CPU, whatever cv::setNumThreads says, and before 4.7 it
// has no setting for that. Those threads would decode ahead of the source's stamp, and on cores
// that a sequential run is not meant to have. And when a stream changes its size, OpenCV goes on
// converting frames of the old one, from memory that is not theirs.
//
// This library comes before libavcodec in the search for OpenCV's symbols. So its avcodec_open2
// sees each codec just before it is opened, and keeps it on the calling thread.
#pragma once

#include <opencv2/core.hpp>

namespace spb::apps {

/// The codec that was last opened on this thread, and null when it is asked for again.
void* take_opened_codec() noexcept;
/// The size of what that codec is decoding now.
cv::Size current_size(void* codec) noexcept;

}  // namespace spb::apps
