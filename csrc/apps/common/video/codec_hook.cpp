#include "apps/common/video/codec_hook.hpp"

#include <dlfcn.h>

#include <cstdint>
#include <utility>

#include "spbench/errors.hpp"

namespace spb::apps {
namespace {

thread_local void* opened_codec = nullptr;
thread_local std::optional<Mirror> found_mirror;

template <class Function>
Function* from_ffmpeg(const char* name) noexcept {
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, name));
}

}  // namespace

void* take_opened_codec() noexcept { return std::exchange(opened_codec, nullptr); }

std::optional<Mirror> take_mirror() noexcept { return std::exchange(found_mirror, std::nullopt); }

cv::Size current_size(void* codec) noexcept {
  static auto* const get =
      from_ffmpeg<int(void*, const char*, int, int*, int*)>("av_opt_get_image_size");
  cv::Size size;
  get(codec, "video_size", 0, &size.width, &size.height);
  return size;
}

extern "C" SPB_EXPORT double av_display_rotation_get(const std::int32_t* matrix) {
  static auto* const get =
      from_ffmpeg<decltype(av_display_rotation_get)>("av_display_rotation_get");
  const Mirror part{.a = matrix[0], .b = matrix[1], .c = matrix[3], .d = matrix[4]};
  if (std::int64_t{part.a} * part.d >= std::int64_t{part.b} * part.c) return get(matrix);
  found_mirror = part;
  return 0;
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
