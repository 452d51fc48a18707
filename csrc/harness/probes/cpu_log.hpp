// A CPU time as it grew. The history is needed because the measured span is known only at the end.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <vector>

#include "spbench/detail/units.hpp"

namespace spb::detail {

struct CpuSample {
  Nanos time = 0;
  Nanos cpu = 0;
};

/// The log has a fixed size however long the run is. When it is full, it drops every other sample.
class CpuLog {
 public:
  static constexpr std::size_t kMaxSamples = 8192;

  [[nodiscard]] bool wants(Nanos time) const noexcept {
    return samples_.empty() || time - samples_.back().time >= gap_;
  }
  void add(CpuSample sample) {
    if (samples_.size() == kMaxSamples) {
      for (std::size_t i = 0; i < kMaxSamples / 2; ++i) samples_[i] = samples_[2 * i];
      samples_.resize(kMaxSamples / 2);
      gap_ = std::max(gap_, (sample.time - samples_.front().time) / Nanos{kMaxSamples / 2});
    }
    samples_.push_back(sample);
  }
  [[nodiscard]] std::span<const CpuSample> samples() const noexcept { return samples_; }

 private:
  Nanos gap_ = 500'000;
  std::vector<CpuSample> samples_;
};

/// Interpolates between the two samples nearest to `time`. There must be at least one sample.
inline Nanos cpu_at(std::span<const CpuSample> samples, Nanos time) {
  const auto after = std::ranges::upper_bound(samples, time, {}, &CpuSample::time);
  if (after == samples.begin()) return after->cpu;
  const CpuSample& before = *std::prev(after);
  if (after == samples.end()) return before.cpu;
  const double share =
      static_cast<double>(time - before.time) / static_cast<double>(after->time - before.time);
  return before.cpu + static_cast<Nanos>(share * static_cast<double>(after->cpu - before.cpu));
}

}  // namespace spb::detail
