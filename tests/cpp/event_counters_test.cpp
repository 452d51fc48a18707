// The scaling of counters that take turns, which no software counter ever needs.
#include "harness/probes/event_counters.hpp"

#include "support.hpp"

namespace spb::detail::testing {
namespace {

constexpr EventReading kEarlierReading{.count = 1000, .enabled_ns = 500, .running_ns = 100};

TEST(EventCounts, AreExactForACounterThatAlwaysRan) {
  const EventReading later{.count = 1007, .enabled_ns = 900, .running_ns = 500};
  EXPECT_EQ(count_between(kEarlierReading, later), 7);
  EXPECT_EQ(count_between(kEarlierReading, kEarlierReading), 0);
}

TEST(EventCounts, AreScaledByTheTimesBetweenTheTwoReadings) {
  const EventReading later{.count = 1300, .enabled_ns = 900, .running_ns = 200};
  EXPECT_EQ(count_between(kEarlierReading, later), 1200);
}

TEST(EventCounts, AreEmptyForACounterThatNeverRanOrWasNotRead) {
  const EventReading later{.count = 1000, .enabled_ns = 900, .running_ns = 100};
  EXPECT_EQ(count_between(kEarlierReading, later), std::nullopt);
  EXPECT_EQ(count_between(std::nullopt, later), std::nullopt);
  EXPECT_EQ(count_between(kEarlierReading, std::nullopt), std::nullopt);
}

}  // namespace
}  // namespace spb::detail::testing
