#include "apps/ferret/segmentation.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <utility>

namespace spb::apps::ferret {
namespace {

constexpr std::size_t kLevels = 256;

/// Calls `visit(first, second, difference)` for each two pixels that share a side.
void for_each_pair(const Pixels& image, auto visit) {
  const auto pair = [&](std::size_t first, std::size_t second) {
    const auto apart = [&](std::size_t channel) {
      return std::abs(image[first][channel] - image[second][channel]);
    };
    visit(static_cast<std::uint16_t>(first), static_cast<std::uint16_t>(second),
          static_cast<std::size_t>(std::max({apart(0), apart(1), apart(2)})));
  };
  for (std::size_t pixel = 0; pixel < kPixels; ++pixel) {
    if (pixel % kSide != kSide - 1) pair(pixel, pixel + 1);
    if (pixel + kSide < kPixels) pair(pixel, pixel + kSide);
  }
}

}  // namespace

Segmenter::Segmenter(double complexity, double min_region)
    : least_pixels_(min_region * kPixels),
      bounds_(kPixels + 1),
      pairs_(2 * kSide * (kSide - 1)),
      parents_(kPixels),
      regions_(kPixels) {
  const double confidence = std::log(6.0 * kPixels * kPixels);
  for (std::size_t pixels = 1; pixels <= kPixels; ++pixels) {
    const auto size = static_cast<double>(pixels);
    const double shapes = std::min<double>(kLevels, size) * std::log1p(size);
    bounds_[pixels] = kLevels * kLevels * (shapes + confidence) / (2 * complexity * size);
  }
}

void Segmenter::sort_pairs(const Pixels& image) {
  std::array<std::size_t, kLevels> places{};
  for_each_pair(image, [&](auto, auto, std::size_t difference) { ++places[difference]; });
  std::exclusive_scan(places.begin(), places.end(), places.begin(), std::size_t{0});
  for_each_pair(image, [&](std::uint16_t first, std::uint16_t second, std::size_t difference) {
    pairs_[places[difference]++] = {.first = first, .second = second};
  });
}

std::uint16_t Segmenter::find(std::uint16_t pixel) noexcept {
  while (parents_[pixel] != pixel) pixel = parents_[pixel] = parents_[parents_[pixel]];
  return pixel;
}

template <class Predicate>
void Segmenter::merge_where(Predicate should) {
  for (const Pair& pair : pairs_) {
    std::uint16_t kept = find(pair.first);
    std::uint16_t joined = find(pair.second);
    if (kept == joined || !should(regions_[kept], regions_[joined])) continue;
    if (regions_[kept].size < regions_[joined].size) std::swap(kept, joined);
    parents_[joined] = kept;
    regions_[kept].size += regions_[joined].size;
    for (std::size_t channel = 0; channel < 3; ++channel) {
      regions_[kept].sum[channel] += regions_[joined].sum[channel];
    }
  }
}

bool Segmenter::alike(const Region& one, const Region& other) const noexcept {
  for (std::size_t channel = 0; channel < 3; ++channel) {
    const double gap = (static_cast<double>(one.sum[channel]) / one.size) -
                       (static_cast<double>(other.sum[channel]) / other.size);
    if (gap * gap > bounds_[one.size] + bounds_[other.size]) return false;
  }
  return true;
}

void Segmenter::segment(const Pixels& image, Regions& regions) {
  sort_pairs(image);
  std::iota(parents_.begin(), parents_.end(), std::uint16_t{0});
  std::ranges::transform(image, regions_.begin(), [](const Pixel& pixel) {
    return Region{.size = 1, .sum = {pixel[0], pixel[1], pixel[2]}};
  });
  merge_where([this](const Region& one, const Region& other) { return alike(one, other); });
  // A small region joins the neighbour across its faintest edge.
  merge_where([this](const Region& one, const Region& other) {
    return std::min(one.size, other.size) < least_pixels_;
  });

  constexpr std::uint16_t kUnset = 0xFFFF;
  regions.labels.fill(kUnset);
  regions.count = 0;
  for (std::size_t pixel = 0; pixel < kPixels; ++pixel) {
    std::uint16_t& label = regions.labels[find(static_cast<std::uint16_t>(pixel))];
    if (label == kUnset) label = static_cast<std::uint16_t>(regions.count++);
    regions.labels[pixel] = label;
  }
}

}  // namespace spb::apps::ferret
