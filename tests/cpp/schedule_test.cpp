#include <cmath>

#include "fixtures.hpp"

namespace spb::detail::testing {
namespace {

/// Reads `count` items one at a time, each just when it is due.
std::vector<Nanos> due_times(Schedule schedule, std::size_t count) {
  std::vector<Nanos> times;
  std::vector<Span> spans;
  while (times.size() < count && schedule.next_due() != kNever) {
    times.push_back(schedule.next_due());
    schedule.take_due(times.back(), times.back(), 1, spans);
  }
  return times;
}

TEST(Schedule, ItemNIsDueAtNOverTheRate) {
  for (const double rate : {0.1, 3.0, 1000.0, 5e6}) {
    const auto times = due_times(Schedule(Arrival::fixed, 0, Curve(rate)), 1000);
    for (std::size_t n = 0; n < times.size(); ++n) {
      ASSERT_NEAR(static_cast<double>(times[n]), 1e9 * static_cast<double>(n) / rate, 0.51);
    }
  }
}

TEST(Schedule, DoesNotDriftOverADay) {
  Schedule schedule(Arrival::fixed, 0, Curve(3e6));
  EXPECT_EQ(schedule.peek_due(86'400ULL * 3'000'000), 86'400 * kSec);
}

TEST(Schedule, SpansAndCountsAgreeWithSingleDueTimes) {
  for (std::uint64_t seed = 0; seed < 120; ++seed) {
    Random random(seed);
    const Curve curve(random.pattern(seed % 2 == 0 ? 5e3 : 5e6));
    Schedule schedule(seed % 3 == 0 ? Arrival::poisson : Arrival::fixed, seed, curve);
    const auto expected = due_times(schedule, 3000);
    for (Nanos now = 0; schedule.next() + 500 < expected.size();) {
      const std::uint64_t first = schedule.next();
      now = std::max(now, expected[first + random.between<std::size_t>(0, 400)] + 3);
      const auto count_to = [&](Nanos time) {
        return static_cast<std::uint64_t>(std::ranges::upper_bound(expected, time) -
                                          expected.begin());
      };
      if (now + 2 >= expected.back()) break;
      const std::uint64_t due = schedule.due_by(now);
      ASSERT_GE(due, count_to(now - 2)) << seed;
      ASSERT_LE(due, count_to(now + 2)) << seed;

      std::vector<Span> spans;
      const auto most = random.between<std::uint64_t>(1, 400);
      const std::uint64_t taken = schedule.take_due(now, now, most, spans);
      ASSERT_EQ(taken, std::min(most, due - first)) << seed;
      std::uint64_t item = first;
      for (const Span& span : spans) {
        const double step = static_cast<double>(span.last_due - span.first_due) /
                            static_cast<double>(std::max<std::uint64_t>(span.count - 1, 1));
        for (std::uint64_t i = 0; i < span.count; ++i) {
          ASSERT_NEAR(static_cast<double>(span.first_due - expected[item++]),
                      -step * static_cast<double>(i), 5)
              << seed;
        }
      }
      ASSERT_EQ(item, first + taken);
    }
  }
}

TEST(Schedule, AFixedRateNeedsOneSpanForAnyBatch) {
  Schedule schedule(Arrival::fixed, 0, Curve(1e6));
  std::vector<Span> spans;
  EXPECT_EQ(schedule.take_due(kSec, kSec, kUnlimited / 2, spans), 1'000'001U);
  EXPECT_EQ(spans.size(), 1U);
}

TEST(Poisson, GapsAreExponentialAndIndependent) {
  const auto times = due_times(Schedule(Arrival::poisson, 5, Curve(1000)), 100'001);
  std::vector<double> gaps;
  for (std::size_t i = 1; i < times.size(); ++i)
    gaps.push_back(to_seconds(times[i] - times[i - 1]) * 1000);
  const auto n = static_cast<double>(gaps.size());
  double covariance = 0;
  for (std::size_t i = 1; i < gaps.size(); ++i) covariance += (gaps[i] - 1) * (gaps[i - 1] - 1) / n;
  EXPECT_LT(std::abs(covariance), 4 / std::sqrt(n));

  std::ranges::sort(gaps);
  double distance = 0;  // Kolmogorov and Smirnov's
  for (std::size_t i = 0; i < gaps.size(); ++i) {
    distance = std::max(distance, std::abs(1 - std::exp(-gaps[i]) - (static_cast<double>(i) / n)));
  }
  EXPECT_LT(distance, 1.95 / std::sqrt(n));  // the 0.1% level
}

TEST(Poisson, CountsOverManyBlocksHaveTheirMeanAsVariance) {
  PoissonPoints points(9);
  constexpr int kWindows = 2000;
  double variance = 0;
  std::uint64_t before = points.count_to(0);
  for (int i = 1; i <= kWindows; ++i) {
    const std::uint64_t count = points.count_to(2000.0 * i);
    variance += std::pow(static_cast<double>(count - before) - 2000, 2) / kWindows;
    before = count;
  }
  EXPECT_NEAR(variance / 2000, 1, 4 * std::sqrt(2.0 / kWindows));
}

TEST(Poisson, ASeedMeansOneSchedule) {
  const auto of = [](std::uint64_t seed) {
    return due_times(Schedule(Arrival::poisson, seed, Curve(10)), 600);
  };
  EXPECT_EQ(of(1), of(1));
  EXPECT_NE(of(1), of(2));
}

TEST(Schedule, AChangeOfRateLeavesEarlierDueTimesAlone) {
  Schedule schedule(Arrival::fixed, 0, Curve(10));
  schedule.change(250 * kMs, Curve(100));  // half of item 3's wait is over
  schedule.change(270 * kMs, Curve(1));    // and half of item 5's
  EXPECT_EQ(schedule.due_by(270 * kMs), 5U);
  EXPECT_EQ(due_times(schedule, 7), (std::vector<Nanos>{0, 100 * kMs, 200 * kMs, 255 * kMs,
                                                        265 * kMs, 770 * kMs, 1770 * kMs}));
}

TEST(Schedule, AnUnpacedStreamThatBecomesPacedHasNoBacklog) {
  for (const Arrival arrival : {Arrival::fixed, Arrival::poisson, Arrival::closed}) {
    Schedule schedule(arrival, 1, std::nullopt);
    schedule.take_unpaced(5000);
    schedule.change(9 * kSec, Curve(10));
    EXPECT_EQ(schedule.next_due(), 9 * kSec);
    EXPECT_EQ(schedule.due_by(9 * kSec), 5001U);
  }
}

TEST(Schedule, ABacklogKeepsItsDueTimesWhenPacingEnds) {
  Schedule schedule(Arrival::fixed, 0, Curve(10));
  schedule.change(150 * kMs, std::nullopt);
  std::vector<Span> spans;
  EXPECT_EQ(schedule.take_due(kSec, kSec, 50, spans), 2U);
  EXPECT_EQ(spans.back().last_due, 100 * kMs);
  EXPECT_EQ(schedule.next_due(), kUnpaced);
}

}  // namespace
}  // namespace spb::detail::testing
