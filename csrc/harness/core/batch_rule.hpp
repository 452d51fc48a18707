// What closes a batch.
#pragma once

#include <cmath>
#include <cstddef>
#include <optional>
#include <string>

#include "spbench/detail/curve.hpp"
#include "spbench/detail/units.hpp"
#include "spbench/errors.hpp"

namespace spb::detail {

inline constexpr std::size_t kMaxBatchSize = 100'000'000;

/// A batch closes at a size, which is a number, a pattern or `auto`, or after an interval. The
/// setters throw InputError for a value out of range.
class BatchRule {
 public:
  /// `interval_cap` bounds a batch that has only an interval, so that it fits in memory.
  explicit BatchRule(std::size_t interval_cap = kMaxBatchSize) : interval_cap_(interval_cap) {}

  void set_size(std::size_t items) {
    check_size(static_cast<double>(items));
    size_ = items;
    automatic_ = false;
    pattern_.reset();
  }
  void unset_size() {
    set_size(1);
    size_ = 0;
  }
  void set_auto(std::size_t cap) {
    set_size(cap);
    automatic_ = true;
  }
  void set_pattern(const TimePattern& pattern, Nanos now) {
    check_size(pattern.min);
    check_size(pattern.max);
    pattern_ = Curve(pattern);
    pattern_start_ = now;
    automatic_ = false;
  }
  void set_interval(double seconds) {
    if (std::isnan(seconds) || seconds < 0 || seconds > 1e9) {
      throw InputError("a batch interval must be from 0 to 1e9 seconds");
    }
    interval_ = to_nanos(seconds);
  }

  /// Returns the size limit of a batch whose first item was read at `time`.
  [[nodiscard]] std::size_t size(Nanos time) const noexcept {
    if (pattern_) [[unlikely]] {
      const Nanos since = time > pattern_start_ ? time - pattern_start_ : 0;
      return static_cast<std::size_t>(std::lround(pattern_->value(to_seconds(since))));
    }
    if (size_ != 0) return size_;
    return interval_ != 0 ? interval_cap_ : 1;
  }
  [[nodiscard]] bool varies() const noexcept { return pattern_.has_value(); }
  /// Returns 0 if there is no interval.
  [[nodiscard]] Nanos interval() const noexcept { return interval_; }
  /// Returns whether the size is `auto`, under which a batch takes what is due and never waits to
  /// fill.
  [[nodiscard]] bool automatic() const noexcept { return automatic_; }

 private:
  static void check_size(double items) {
    if (std::isnan(items) || items < 1 || items > kMaxBatchSize) {
      throw InputError("a batch size must be from 1 to " + std::to_string(kMaxBatchSize));
    }
  }

  std::size_t size_ = 0;  // 0 means that no size is set.
  Nanos interval_ = 0;
  bool automatic_ = false;
  std::size_t interval_cap_;
  Nanos pattern_start_ = 0;
  std::optional<Curve> pattern_;
};

}  // namespace spb::detail
