#include <cmath>

#include "fixtures.hpp"

namespace spb::detail::testing {
namespace {

TEST(Histogram, QuantilesAreWithinHalfAPercentFromNanosecondsToHours) {
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    Random random(seed);
    Histogram histogram;
    std::vector<Nanos> values(1000);
    for (Nanos& value : values) histogram.add(value = std::llround(std::exp(random.real(0, 31))));
    std::ranges::sort(values);
    for (std::size_t rank = 1; rank <= values.size(); ++rank) {
      const auto exact = static_cast<double>(values[rank - 1]);
      ASSERT_NEAR(histogram.quantile(static_cast<double>(rank) / 1000), exact, exact * 0.004)
          << seed;
    }
  }
}

TEST(Histogram, KeepsTheCountSumAndMaximumOfHugeValues) {
  Histogram histogram;
  const Nanos two_hours = 7200 * kSec;
  histogram.add(two_hours, 1'000'000'000);  // the sum is past 2^64
  histogram.add(kNever);
  histogram.add(-5);
  EXPECT_EQ(histogram.count(), 1'000'000'002U);
  EXPECT_EQ(histogram.sum(), (Wide{two_hours} * 1'000'000'000) + kNever);
  EXPECT_EQ(histogram.min(), 0);
  EXPECT_EQ(histogram.max(), kNever);
  EXPECT_NEAR(histogram.quantile(0.5), two_hours, two_hours * 0.004);
}

TEST(Histogram, ARangeEqualsItsValuesAddedSingly) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const Nanos low = std::llround(std::exp(random.real(0, 25)));
    const Nanos step = std::llround(std::exp(random.real(0, 18)));
    const auto count = random.between<Nanos>(1, 2000);
    Histogram ranged;
    Histogram single;
    ranged.add_range(low, low + (step * (count - 1)), static_cast<std::uint64_t>(count));
    for (Nanos i = 0; i < count; ++i) single.add(low + (step * i));
    ASSERT_EQ(ranged.sum(), single.sum()) << seed;
    for (int percent = 0; percent <= 100; ++percent) {
      const double exact = single.quantile(percent / 100.0);
      ASSERT_EQ(ranged.quantile(percent / 100.0), exact) << seed;
    }
  }
}

TEST(Histogram, BucketsHoldTheirValuesAndSurviveMergeAndClear) {
  Histogram first;
  Histogram second;
  first.add(255, 2);
  second.add(257);
  second.add(1'000'000, 3);
  first.merge(second);
  second.clear();
  EXPECT_TRUE(second.buckets().empty());
  const auto buckets = first.buckets();
  ASSERT_EQ(buckets.size(), 3U);
  EXPECT_EQ(std::tuple(buckets[0].low, buckets[0].high, buckets[0].count),
            std::tuple(255, 255, 2U));
  EXPECT_EQ(std::tuple(buckets[1].low, buckets[1].high, buckets[1].count),
            std::tuple(256, 257, 1U));
  EXPECT_EQ(std::tuple(buckets[2].low, buckets[2].high, buckets[2].count),
            std::tuple(999'424, 1'003'519, 3U));
}

}  // namespace
}  // namespace spb::detail::testing
