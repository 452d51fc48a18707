#include <cmath>
#include <numbers>

#include "fixtures.hpp"

namespace spb::detail::testing {
namespace {

/// Section 3.3 of the SPBench paper, written down directly.
double papers_rate(const TimePattern& p, double t) {
  const double phase = std::fmod(t, p.period_s) / p.period_s;
  const double spike = p.spike_percent / 100;
  double share = 0;
  if (p.shape == Shape::wave) share = (1 + std::sin(2 * std::numbers::pi * phase)) / 2;
  if (p.shape == Shape::binary) share = phase < 0.5 ? 0 : 1;
  if (p.shape == Shape::increasing) share = std::min(t / p.period_s, 1.0);
  if (p.shape == Shape::decreasing) share = std::max(1 - (t / p.period_s), 0.0);
  if (p.shape == Shape::spike) share = std::max(0.0, phase - (1 - spike)) / spike;
  return p.min + (share * (p.max - p.min));
}

TEST(Curve, MatchesThePapersShapesAndTheirNumericalIntegrals) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    Random random(seed);
    const TimePattern pattern = random.pattern(1000);
    const Curve curve(pattern);
    const double step = pattern.period_s / 4000;
    double area = 0;
    for (int i = 0; i < 10'000; ++i) {
      const double middle = (i + 0.5) * step;
      ASSERT_NEAR(curve.value(middle), papers_rate(pattern, middle), 1e-6) << seed;
      area += papers_rate(pattern, middle) * step;
      ASSERT_NEAR(curve.integral((i + 1) * step), area, 0.01) << seed;
    }
  }
}

TEST(Curve, InverseIsTheFirstTimeThatTheAreaIsReached) {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    Random random(seed);
    const Curve curve(random.pattern(1000));
    for (int i = 0; i < 50; ++i) {
      const double area = curve.integral(random.real(0, 20));
      const double time = curve.inverse(area, random.real(0, 20));
      ASSERT_NEAR(curve.integral(time), area, 1e-6) << seed;
      if (area > 0) {
        ASSERT_LT(curve.integral(time * (1 - 1e-3)), area) << seed;
      }
    }
  }
}

TEST(Curve, AnItemDueAsAPauseBeginsDoesNotWaitForItsEnd) {
  // 0.3 / 2 * 20 is not exactly 3 in binary.
  const Curve curve({.shape = Shape::binary, .period_s = 0.3, .min = 0, .max = 20});
  for (int cycle = 1; cycle < 1000; ++cycle)
    ASSERT_NEAR(curve.inverse(3 * cycle), 0.3 * cycle, 1e-9);
}

TEST(Curve, ARateThatEndsAtZeroNeverPassesItsArea) {
  const Curve curve({.shape = Shape::decreasing, .period_s = 2, .min = 0, .max = 100});
  EXPECT_NEAR(curve.inverse(100), 2, 1e-6);
  EXPECT_TRUE(std::isinf(curve.inverse(101)));
}

TEST(Curve, RefusesWhatDescribesNoCurve) {
  for (const double rate : {0.0, -1.0, std::nan(""), HUGE_VAL})
    EXPECT_THROW(Curve{rate}, InputError);
  for (const TimePattern& bad :
       {TimePattern{.period_s = 0, .min = 1, .max = 2}, TimePattern{.min = 3, .max = 2},
        TimePattern{.min = -1, .max = 2}, TimePattern{.min = 0, .max = 0},
        TimePattern{.min = std::nan(""), .max = 2},
        TimePattern{.min = 1, .max = 2, .spike_percent = 101}}) {
    EXPECT_THROW(Curve{bad}, InputError);
  }
}

}  // namespace
}  // namespace spb::detail::testing
