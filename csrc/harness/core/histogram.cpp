#include "harness/core/histogram.hpp"

#include <cmath>

namespace spb::detail {

Histogram::Bucket Histogram::bucket(std::size_t index) const noexcept {
  const std::size_t shift = std::max<std::size_t>(index >> kSubBits, 1) - 1;
  const std::uint64_t low = (index - (shift << kSubBits)) << shift;
  return {.low = static_cast<Nanos>(low),
          .high = static_cast<Nanos>(low + ((std::uint64_t{1} << shift) - 1)),
          .count = counts_[index]};
}

void Histogram::add_range(Nanos low, Nanos high, std::uint64_t count) noexcept {
  low = std::max<Nanos>(low, 0);
  if (count == 1 || high <= low) {
    add(low, count);
    return;
  }
  count_ += count;
  sum_ += (static_cast<Wide>(low) + static_cast<Wide>(high)) * count / 2;
  min_ = std::min(min_, low);
  max_ = std::max(max_, high);
  const double step = static_cast<double>(high - low) / static_cast<double>(count - 1);
  const double per_ns = 1 / step;
  for (std::uint64_t done = 0; done < count;) {
    const Nanos value = low + static_cast<Nanos>(step * static_cast<double>(done));
    const std::size_t index = index_of(std::min(value, high));
    // `within` counts the values that round down into this bucket or an earlier one.
    const double within = std::ceil((static_cast<double>(bucket(index).high - low) + 1) * per_ns);
    const std::uint64_t end = within < static_cast<double>(count)
                                  ? std::max(done + 1, static_cast<std::uint64_t>(within))
                                  : count;
    counts_[index] += end - done;
    done = end;
  }
}

void Histogram::merge(const Histogram& other) noexcept {
  if (other.count_ == 0) return;
  for (std::size_t i = index_of(other.min_); i <= index_of(other.max_); ++i) {
    counts_[i] += other.counts_[i];
  }
  count_ += other.count_;
  sum_ += other.sum_;
  min_ = std::min(min_, other.min_);
  max_ = std::max(max_, other.max_);
}

void Histogram::clear() noexcept {
  if (count_ == 0) return;
  std::fill_n(&counts_[index_of(min_)], index_of(max_) - index_of(min_) + 1, 0);
  count_ = 0;
  sum_ = 0;
  min_ = kNever;
  max_ = 0;
}

double Histogram::quantile(double share) const noexcept {
  // 0.9 * 10 may round to just over 9. The last factor keeps that from selecting the tenth value.
  const auto rank =
      static_cast<std::uint64_t>(std::ceil(share * static_cast<double>(count_) * (1 - 1e-15)));
  if (rank <= 1) return static_cast<double>(min_);
  if (rank >= count_) return static_cast<double>(max_);
  std::size_t index = index_of(min_);
  for (std::uint64_t seen = counts_[index]; seen < rank; seen += counts_[index]) ++index;
  const Bucket found = bucket(index);
  return (static_cast<double>(std::max(found.low, min_)) +
          static_cast<double>(std::min(found.high, max_))) /
         2;
}

std::vector<Histogram::Bucket> Histogram::buckets() const {
  std::vector<Bucket> filled;
  for (std::size_t i = 0; i < counts_.size(); ++i) {
    if (counts_[i] != 0) filled.push_back(bucket(i));
  }
  return filled;
}

}  // namespace spb::detail
