// A value that varies in time, with its integral and the inverse of that.
#pragma once

#include <cstdint>
#include <vector>

#include "spbench/control.hpp"

namespace spb::detail {

/// Times are seconds from the curve's start. For a rate, the integral is in items.
class Curve {
 public:
  /// Both throw InputError for values that describe no curve.
  explicit Curve(double constant);
  explicit Curve(const TimePattern& pattern);

  [[nodiscard]] bool constant() const noexcept { return pieces_.empty() && amplitude_ == 0; }
  /// Whether it ends at 0, so that its integral has a limit.
  [[nodiscard]] bool runs_dry() const noexcept { return !cyclic_ && level_ == 0; }
  [[nodiscard]] double value(double time) const noexcept;
  [[nodiscard]] double integral(double time) const noexcept {
    return constant() ? level_ * time : varying_integral(time);
  }
  /// The first time at which the integral reaches `area`, or infinity. A `guess` only saves work.
  [[nodiscard]] double inverse(double area, double guess = 0) const noexcept {
    if (area <= 0) return 0;
    return constant() ? area / level_ : varying_inverse(area, guess);
  }
  /// Whether the value is continuous and monotonic from one time to a later one.
  [[nodiscard]] bool monotonic(double from, double to) const noexcept;

  /// Areas this close, relative to their size, are equal. Without it, rounding could move the item
  /// that is due just as a pause begins to the pause's end.
  static constexpr double kTolerance = 1e-14;

 private:
  struct Piece {  // a straight line
    double start, length, first, slope, area_before;
  };
  void add_piece(double length, double first, double last);
  [[nodiscard]] const Piece& piece_at(double time) const noexcept;
  [[nodiscard]] double varying_integral(double time) const noexcept;
  [[nodiscard]] double varying_inverse(double area, double guess) const noexcept;
  [[nodiscard]] double integral_in_period(double time) const noexcept;
  [[nodiscard]] double invert_pieces(double area, double slack) const noexcept;
  [[nodiscard]] double invert_wave(double area, double guess) const noexcept;

  std::vector<Piece> pieces_;  // empty for a constant and for a wave
  double level_ = 0;           // the constant, the wave's midpoint, or the value after the period
  double amplitude_ = 0;
  double period_ = 0;
  double period_area_ = 0;
  bool cyclic_ = true;
};

}  // namespace spb::detail
