// The pacer for other programs, and the shapes that come from a seed or a table.
#include "spbench/pacer.hpp"

#include <cmath>
#include <numeric>

#include "fixtures.hpp"

namespace spb::detail::testing {
namespace {

TimePattern table(std::vector<double> values, std::vector<double> times, double low, double high) {
  return {.shape = Shape::table,
          .period_s = 4,
          .min = low,
          .max = high,
          .values = std::move(values),
          .times = std::move(times)};
}

TEST(Table, IsScaledToThePeriodAndTheRange) {
  const Curve even(table({5, 7, 15, 10}, {}, 100, 200));
  for (const auto& [time, rate] :
       {std::pair{0.5, 100}, {1.5, 120}, {2.5, 200}, {3.5, 150}, {5.5, 120}}) {
    EXPECT_NEAR(even.value(time), rate, 1e-9);
  }
  EXPECT_NEAR(even.integral(9), (2 * 570) + 100, 1e-9);
  // Gaps of 10 and 5, and 5 again for the last.
  const Curve uneven(table({1, 3, 2}, {100, 110, 115}, 0, 10));
  EXPECT_NEAR(uneven.integral(4), (2 * 0) + 10 + 5, 1e-9);
  EXPECT_NEAR(uneven.inverse(1), 2.1, 1e-9);
  EXPECT_NEAR(uneven.inverse(16), 6.1, 1e-9);
}

TEST(Table, InvertsItsIntegralAcrossPauses) {
  Random random(1);
  std::vector<double> values(500);
  for (double& value : values) value = random.between(0, 1) == 0 ? 0 : random.real(0, 9);
  const Curve curve(table(values, {}, 0, 1000));
  for (int item = 1; item < 5000; ++item) {
    const double time = curve.inverse(item);
    ASSERT_NEAR(curve.integral(time), item, 1e-6);
    ASSERT_LT(curve.integral(time - 1e-7), item);
  }
}

TEST(Table, RefusesWhatHasNoShape) {
  EXPECT_THROW(Curve(table({}, {}, 1, 2)), InputError);
  EXPECT_THROW(Curve(table({3, 3}, {}, 1, 2)), InputError);
  EXPECT_THROW(Curve(table({3, NAN}, {}, 1, 2)), InputError);
  EXPECT_THROW(Curve(table({3, 4}, {1}, 1, 2)), InputError);
  EXPECT_THROW(Curve(table({3, 4}, {1, 1}, 1, 2)), InputError);
}

TEST(RandomWalk, TakesSmallSeededStepsWithinItsRange) {
  TimePattern pattern{
      .shape = Shape::random_walk, .period_s = 1, .min = 100, .max = 300, .seed = 5};
  const Curve walk(pattern);
  EXPECT_EQ(walk.value(0), 200);
  std::vector<double> values(20'000);
  double squares = 0;
  for (std::size_t step = 0; step < values.size(); ++step) {
    values[step] = walk.value((static_cast<double>(step) + 0.5) / 100);
    const double change = step == 0 ? 0 : values[step] - values[step - 1];
    ASSERT_LE(std::abs(change), 20 * std::numbers::sqrt3);
    squares += change * change;
  }
  EXPECT_NEAR(std::sqrt(squares / 20'000), 20, 1.5);  // a little less, for the turns at each end
  EXPECT_NEAR(std::ranges::min(values), 100.5, 0.5);
  EXPECT_NEAR(std::ranges::max(values), 299.5, 0.5);
  EXPECT_NEAR(walk.integral(200), std::accumulate(values.begin(), values.end(), 0.0) / 100, 1e-5);
  EXPECT_EQ(Curve(pattern).value(3), walk.value(3));
  pattern.seed = 6;
  EXPECT_NE(Curve(pattern).value(3), walk.value(3));
}

TEST(Pacer, HasTheDueTimesOfARunAndIsNeverEarly) {
  const TimePattern wave{.shape = Shape::wave, .period_s = 0.01, .min = 1000, .max = 20'000};
  for (const Arrival arrival : {Arrival::fixed, Arrival::poisson}) {
    Trial trial;
    trial.config.rate = Curve(wave);
    trial.config.arrival = arrival;
    trial.config.seed = 3;
    std::vector<Nanos> reads;
    trial.script.on_read = [&](std::size_t) { reads.push_back(trial.clock.now()); };
    ASSERT_TRUE(trial.execute());

    Pacer pacer(wave, arrival, 3);
    for (const Nanos read : reads) {
      const double due_s = pacer.next_due_s().value_or(-1);
      ASSERT_NEAR(due_s, to_seconds(read - reads.front()), 2e-9);
      ASSERT_TRUE(pacer.wait());
      ASSERT_GE(pacer.elapsed_s(), due_s);
    }
  }
}

TEST(Pacer, EndsWhenItsRateDoes) {
  Pacer pacer({.shape = Shape::decreasing, .period_s = 0.01, .min = 0, .max = 2100});
  std::size_t items = 0;
  while (const std::size_t due = pacer.take(4)) items += due;
  EXPECT_EQ(items, 11U);  // the area is 10.5, and item 0 needs none
  EXPECT_FALSE(pacer.wait());
}

TEST(Pacer, GivesUpAfterItsTimeoutAndTakesANewRate) {
  Pacer pacer(1e-4);
  EXPECT_EQ(pacer.take(5), 1U);
  EXPECT_EQ(pacer.take(5, 0.001), 0U);
  pacer.set_frequency(1e4);
  EXPECT_EQ(pacer.frequency(), 1e4);
  EXPECT_TRUE(pacer.wait());
  EXPECT_THROW(pacer.set_frequency(0), InputError);
}

}  // namespace
}  // namespace spb::detail::testing
