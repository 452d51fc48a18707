#include "apps/common/video/codec_hook.hpp"

#include <dlfcn.h>

#include <cstdint>
#include <utility>

#include "spbench/errors.hpp"

namespace spb::apps {
namespace {

thread_local void* opened_codec = nullptr;

template <class Function>
Function* from_ffmpeg(const char* name) noexcept {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

void* take_opened_codec() noexcept { return std::exchange(opened_codec, nullptr); }

cv::Size current_size(void* codec) noexcept {
  static auto* const get =
      from_ffmpeg<int(void*, const char*, int, int*, int*)>("av_opt_get_image_size");
  cv::Size size;
  get(codec, "video_size", 0, &size.width, &size.height);
  return size;
}

extern "C" SPB_EXPORT int avcodec_open2(void* codec, const void* kind, void* options) {
  static auto* const set =
      from_ffmpeg<int(void*, const char*, std::int64_t, int)>("av_opt_set_int");
  static auto* const open = from_ffmpeg<decltype(avcodec_open2)>("avcodec_open2");
  set(codec, "threads", 1, 0);
  opened_codec = codec;
  return open(codec, kind, options);
}

}  // namespace spb::apps
