#include "apps/ferret/signature.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>

namespace spb::apps::ferret {
namespace {

using Colour = std::array<double, 3>;

Colour in_cylinder(const Pixel& hsv) {
  static const auto kHues = [] {
    std::array<std::array<double, 2>, 256> hues{};
    for (std::size_t hue = 0; hue < hues.size(); ++hue) {
      const double angle = static_cast<double>(hue) * std::numbers::pi / 128;
      hues[hue] = {std::cos(angle) / 255, std::sin(angle) / 255};
    }
    return hues;
  }();
  return {hsv[1] * kHues[hsv[0]][0], hsv[1] * kHues[hsv[0]][1], hsv[2] / 255.0};
}

struct Sums {
  double pixels = 0;
  Colour colour{};
  Colour squares{};  // `squares` and `cubes` sum the deviations from the mean.
  Colour cubes{};
  std::array<std::size_t, 2> place{};  // `place`, `least` and `most` each hold x and then y.
  std::array<std::size_t, 2> least{kSide, kSide};
  std::array<std::size_t, 2> most{};

  [[nodiscard]] Features features() const {
    const auto width = static_cast<double>(most[0] - least[0] + 1);
    const auto height = static_cast<double>(most[1] - least[1] + 1);
    std::array<double, kDimensions> values{};
    for (std::size_t axis = 0; axis < 3; ++axis) {
      values[axis] = colour[axis] / pixels;
      values[3 + axis] = std::sqrt(squares[axis] / pixels);
      values[6 + axis] = std::cbrt(cubes[axis] / pixels);
    }
    values[9] = std::log(width / height);
    values[10] = std::log(width * height / kPixels);
    values[11] = pixels / (width * height);
    values[12] = ((static_cast<double>(place[0]) / pixels) + 0.5) / kSide;
    values[13] = ((static_cast<double>(place[1]) / pixels) + 0.5) / kSide;
    Features scaled{};
    std::ranges::transform(values, kScales, scaled.begin(), [](double value, float scale) {
      return static_cast<float>(value) * scale;
    });
    return scaled;
  }
};

}  // namespace

void extract(const Pixels& hsv, const Regions& regions, Signature& signature) {
  std::vector<Sums> all(regions.count);
  for (std::size_t pixel = 0; pixel < kPixels; ++pixel) {
    Sums& sums = all[regions.labels[pixel]];
    const Colour colour = in_cylinder(hsv[pixel]);
    const std::array place{pixel % kSide, pixel / kSide};
    sums.pixels += 1;
    for (std::size_t axis = 0; axis < 3; ++axis) sums.colour[axis] += colour[axis];
    for (std::size_t axis = 0; axis < 2; ++axis) {
      sums.place[axis] += place[axis];
      sums.least[axis] = std::min(sums.least[axis], place[axis]);
      sums.most[axis] = std::max(sums.most[axis], place[axis]);
    }
  }
  for (std::size_t pixel = 0; pixel < kPixels; ++pixel) {
    Sums& sums = all[regions.labels[pixel]];
    const Colour colour = in_cylinder(hsv[pixel]);
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const double off = colour[axis] - (sums.colour[axis] / sums.pixels);
      sums.squares[axis] += off * off;
      sums.cubes[axis] += off * off * off;
    }
  }
  double roots = 0;
  for (const Sums& sums : all) roots += std::sqrt(sums.pixels);
  signature.clear();
  for (const Sums& sums : all) {
    signature.push_back({.weight = static_cast<float>(std::sqrt(sums.pixels) / roots),
                         .features = sums.features()});
  }
}

}  // namespace spb::apps::ferret
