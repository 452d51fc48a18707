// Keeps FFmpeg's codecs on the thread that calls them.
//
// OpenCV gives a decoder a thread for each CPU, whatever cv::setNumThreads says, and before 4.7 it
// has no setting for that. Those threads would decode ahead of the source's stamp, and on cores
// that a sequential run is not meant to have. This library comes before libavcodec in the search
// for OpenCV's symbols, so the function below sees each codec just before it is opened.
#include <dlfcn.h>

#include <cstdint>

#include "spbench/errors.hpp"

extern "C" SPB_EXPORT int avcodec_open2(void* context, const void* codec, void* options) {
  using SetOption = int(void*, const char*, std::int64_t, int);
  static auto* const set = reinterpret_cast<SetOption*>(dlsym(RTLD_NEXT, "av_opt_set_int"));
  static auto* const open =
      reinterpret_cast<decltype(&avcodec_open2)>(dlsym(RTLD_NEXT, "avcodec_open2"));
  set(context, "threads", 1, 0);
  return open(context, codec, options);
}
