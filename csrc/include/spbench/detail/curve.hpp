// A value that varies in time, with its integral and the inverse of the integral.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <functional>
#include <limits>
#include <numbers>
#include <vector>

#include "spbench/detail/random.hpp"
#include "spbench/pattern.hpp"

#include "spbench/errors.hpp"

namespace spb::detail {

/// Times are seconds from the curve's start. For a rate, the integral is in items.
class Curve {
 public:
  /// Both constructors throw InputError for values that describe no curve.
  explicit Curve(double constant);
  explicit Curve(const TimePattern& pattern);

  [[nodiscard]] bool constant() const noexcept { return pieces_.empty() && amplitude_ == 0; }
  /// Returns whether the curve ends at 0, so that its integral has a limit.
  [[nodiscard]] bool runs_dry() const noexcept { return !cyclic_ && level_ == 0; }
  [[nodiscard]] double value(double time) const noexcept;
  [[nodiscard]] double integral(double time) const noexcept {
    return constant() ? level_ * time : varying_integral(time);
  }
  /// Returns the first time at which the integral reaches `area`, or infinity. A good `guess` only
  /// saves work.
  [[nodiscard]] double inverse(double area, double guess = 0) const noexcept {
    if (area <= 0) return 0;
    return constant() ? area / level_ : varying_inverse(area, guess);
  }
  /// Whether the value is continuous and monotonic from one time to a later one.
  [[nodiscard]] bool monotonic(double from, double to) const noexcept;

  /// Two areas that are this close, relative to their size, count as equal. Otherwise rounding
  /// could move an item that is due just as a pause begins to the pause's end.
  static constexpr double kTolerance = 1e-14;

 private:
  static constexpr double kTurn = 2 * std::numbers::pi;
  static constexpr double kLargest = 1e10;

  struct Piece {  // A piece is a straight line.
    double start, length, first, slope, area_before;
  };
  void add_piece(double length, double first, double last);
  void add_walk(const TimePattern& pattern);
  void add_table(const TimePattern& pattern);
  [[nodiscard]] const Piece& piece_at(double time) const noexcept;
  [[nodiscard]] double varying_integral(double time) const noexcept;
  [[nodiscard]] double varying_inverse(double area, double guess) const noexcept;
  [[nodiscard]] double integral_in_period(double time) const noexcept;
  [[nodiscard]] double invert_pieces(double area, double slack) const noexcept;
  [[nodiscard]] double invert_wave(double area, double guess) const noexcept;

  std::vector<Piece> pieces_;  // A constant and a wave have no pieces.
  double level_ = 0;           // The constant, the wave's midpoint, or the value after the period.
  double amplitude_ = 0;
  double period_ = 0;
  double period_area_ = 0;
  bool cyclic_ = true;
};

inline Curve::Curve(double constant) : level_(constant) {
  if (std::isnan(constant) || constant <= 0 || constant > kLargest) {
    throw InputError("a frequency must be above 0 and at most 1e10");
  }
}

inline Curve::Curve(const TimePattern& pattern) : level_(pattern.max), period_(pattern.period_s) {
  const double low = pattern.min;
  const double high = pattern.max;
  const bool valid = period_ >= 1e-6 && period_ <= 1e9 && low >= 0 && low <= high && high > 0 &&
                     high <= kLargest && pattern.spike_percent > 0 && pattern.spike_percent <= 100;
  if (!valid) {
    throw InputError(
        "a pattern needs a period from 1e-6 to 1e9 s, 0 <= min <= max, 0 < max <= 1e10, and a "
        "spike above 0% and at most 100%");
  }
  if (low == high) return;
  switch (pattern.shape) {
    case Shape::wave:
      level_ = (low + high) / 2;
      amplitude_ = (high - low) / 2;
      period_area_ = level_ * period_;
      break;
    case Shape::binary:
      add_piece(period_ / 2, low, low);
      add_piece(period_ / 2, high, high);
      break;
    case Shape::increasing:
      add_piece(period_, low, high);
      cyclic_ = false;
      break;
    case Shape::decreasing:
      add_piece(period_, high, low);
      level_ = low;
      cyclic_ = false;
      break;
    case Shape::spike: {
      const double rise = period_ * pattern.spike_percent / 100;
      add_piece(period_ - rise, low, low);
      add_piece(rise, low, high);
      break;
    }
    case Shape::random_walk:
      add_walk(pattern);
      break;
    case Shape::table:
      add_table(pattern);
      break;
  }
}

inline void Curve::add_walk(const TimePattern& pattern) {
  constexpr int kStepsInPeriod = 100;
  constexpr int kPeriods = 200;
  // A step's standard deviation is a tenth of the range, so that of a period's 100 steps is the
  // whole range.
  constexpr double kLongestStep = std::numbers::sqrt3 / 10;
  // The complement keeps the walk independent of the Poisson process with the same seed.
  std::uint64_t state = mix(~pattern.seed);
  double share = 0.5;
  pieces_.reserve(std::size_t{kStepsInPeriod} * kPeriods);
  for (int step = 0; step < kStepsInPeriod * kPeriods; ++step) {
    const double value = std::lerp(pattern.min, pattern.max, share);
    add_piece(pattern.period_s / kStepsInPeriod, value, value);
    share = std::abs(share + (((2 * draw_uniform(state)) - 1) * kLongestStep));
    share = std::min(share, 2 - share);
  }
  period_ *= kPeriods;
}

inline void Curve::add_table(const TimePattern& pattern) {
  const std::vector<double>& values = pattern.values;
  const std::vector<double>& times = pattern.times;
  const auto finite = [](double each) { return std::abs(each) < 1e300; };
  const auto [least, most] = std::ranges::minmax_element(values);
  if (values.empty() || !std::ranges::all_of(values, finite) || *least == *most) {
    throw InputError("a pattern's table needs finite values, which are not all equal");
  }
  if (!times.empty() && (times.size() != values.size() || !std::ranges::all_of(times, finite) ||
                         std::ranges::adjacent_find(times, std::greater_equal{}) != times.end())) {
    throw InputError("a pattern's table needs no times, or one for each value, in rising order");
  }
  const auto gap = [&](std::size_t row) {
    row = std::min(row, values.size() - 2);
    return times.empty() ? 1 : times[row + 1] - times[row];
  };
  double whole = 0;
  for (std::size_t row = 0; row < values.size(); ++row) whole += gap(row);
  pieces_.reserve(values.size());
  for (std::size_t row = 0; row < values.size(); ++row) {
    const double share = (values[row] - *least) / (*most - *least);
    const double value = std::lerp(pattern.min, pattern.max, share);
    add_piece(gap(row) / whole * period_, value, value);
  }
}

inline void Curve::add_piece(double length, double first, double last) {
  if (length <= 0) return;
  const double start = pieces_.empty() ? 0 : pieces_.back().start + pieces_.back().length;
  pieces_.push_back({.start = start,
                     .length = length,
                     .first = first,
                     .slope = (last - first) / length,
                     .area_before = period_area_});
  period_area_ += length * (first + last) / 2;
}

inline const Curve::Piece& Curve::piece_at(double time) const noexcept {
  const auto after = std::ranges::upper_bound(pieces_, time, {}, &Piece::start);
  return after == pieces_.begin() ? *after : *(after - 1);
}

inline double Curve::value(double time) const noexcept {
  if (constant() || (!cyclic_ && time >= period_)) return level_;
  const double phase = time - (std::floor(time / period_) * period_);
  if (pieces_.empty()) return level_ + (amplitude_ * std::sin(kTurn * phase / period_));
  const Piece& piece = piece_at(phase);
  return piece.first + (piece.slope * (phase - piece.start));
}

inline double Curve::integral_in_period(double time) const noexcept {
  if (pieces_.empty()) {
    // 2 sin^2(x/2) is 1 - cos(x), without its cancellation near 0.
    const double sine = std::sin(kTurn / 2 * time / period_);
    return (level_ * time) + (amplitude_ * period_ / kTurn * 2 * sine * sine);
  }
  const Piece& piece = piece_at(time);
  const double into = time - piece.start;
  return piece.area_before + (into * (piece.first + (piece.slope * into / 2)));
}

inline double Curve::varying_integral(double time) const noexcept {
  if (!cyclic_ && time >= period_) return period_area_ + (level_ * (time - period_));
  const double cycles = std::floor(time / period_);
  return (cycles * period_area_) + integral_in_period(time - (cycles * period_));
}

inline double Curve::varying_inverse(double area, double guess) const noexcept {
  const double slack = area * kTolerance;
  if (!cyclic_ && area - slack > period_area_) {
    return level_ > 0 ? period_ + ((area - period_area_) / level_)
                      : std::numeric_limits<double>::infinity();
  }
  const double cycles = std::ceil((area - slack) / period_area_) - 1;
  const double rest = area - (cycles * period_area_);
  const double before = cycles * period_;
  return before +
         (pieces_.empty() ? invert_wave(rest, guess - before) : invert_pieces(rest, slack));
}

inline double Curve::invert_pieces(double area, double slack) const noexcept {
  const auto after = std::ranges::lower_bound(pieces_, area - slack, {}, &Piece::area_before);
  const Piece& piece = after == pieces_.begin() ? *after : *(after - 1);
  const double rest = area - piece.area_before;
  // This solves the quadratic, in the form that also holds for a slope of 0.
  const double last =
      std::sqrt(std::max(0.0, (piece.first * piece.first) + (2 * piece.slope * rest)));
  return piece.start + std::min(piece.length, 2 * rest / (piece.first + last));
}

inline double Curve::invert_wave(double area, double guess) const noexcept {
  // This is Newton's method. It is kept inside a bracket, because the slope is 0 in a trough that
  // touches 0.
  double low = 0;
  double high = period_;
  double time = guess > 0 && guess < period_ ? guess : std::min(area / level_, period_);
  const double close_enough = std::max(1e-11, period_ * 1e-15);
  for (int i = 0; i < 100; ++i) {
    const double excess = integral_in_period(time) - area;
    (excess < 0 ? low : high) = time;
    double next = time - (excess / value(time));
    if (std::isnan(next) || next < low || next > high) next = (low + high) / 2;
    if (std::abs(next - time) < close_enough) return next;
    time = next;
  }
  return time;
}

inline bool Curve::monotonic(double from, double to) const noexcept {
  if (constant() || !cyclic_) return true;
  if (pieces_.empty()) {  // A wave turns at 1/4 and 3/4 of its period.
    return std::floor((2 * from / period_) + 0.5) == std::floor((2 * to / period_) + 0.5);
  }
  const double before = std::floor(from / period_) * period_;
  const Piece& piece = piece_at(from - before);
  return to - before <= piece.start + piece.length;
}

}  // namespace spb::detail
