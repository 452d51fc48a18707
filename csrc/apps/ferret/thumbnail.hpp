// A photo, as the operators see it.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>

namespace spb::apps::ferret {

inline constexpr std::size_t kSide = 128;
inline constexpr std::size_t kPixels = kSide * kSide;

using Pixel = std::array<std::uint8_t, 3>;
using Pixels = std::array<Pixel, kPixels>;  // The pixels are stored row by row.

struct Thumbnail {
  Pixels rgb;
  Pixels hsv;  // A full turn of hue is 256.
};

/// Throws BadPhoto.
void read_thumbnail(const std::filesystem::path& path, Thumbnail& thumbnail);

}  // namespace spb::apps::ferret
