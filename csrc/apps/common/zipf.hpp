// Skewed draws for generated records.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>

namespace spb::apps {

/// Rank n, from 0, has a share that falls about as (n + 1) to the power of minus `skew`.
class Zipf {
 public:
  Zipf(double ranks, double skew)
      : ranks_(ranks),
        power_(std::abs(1 - skew) < 1e-9 ? 1e-9 : 1 - skew),
        range_(std::pow(ranks + 1, power_) - 1) {}

  [[nodiscard]] std::uint64_t rank(std::uint64_t random) const {
    const double uniform = static_cast<double>(random >> 11U) * 0x1p-53;
    return static_cast<std::uint64_t>(
        std::clamp(std::pow(1 + (uniform * range_), 1 / power_) - 1, 0.0, ranks_ - 1));
  }

 private:
  double ranks_;
  double power_;
  double range_;
};

}  // namespace spb::apps
