#include <map>

#include "fixtures.hpp"
#include "harness/programs/buffering.hpp"
#include "harness/programs/id_table.hpp"
#include "harness/programs/result_digest.hpp"

namespace spb::detail::testing {
namespace {

Stamp sent_at(Nanos time) {
  Stamp stamp;
  stamp.read = time;
  stamp.measured = true;
  return stamp;
}

TEST(IdTable, AgreesWithAMapOfTheLatestLines) {
  constexpr std::uint64_t kWindow = 50;
  constexpr std::uint64_t kLines = 2000;
  for (std::uint64_t seed = 0; seed < 10; ++seed) {
    IdTable table(kWindow);
    std::map<std::uint64_t, int> answers;
    for (std::uint64_t line = 0; line < kLines; ++line) {
      table.add(std::to_string(line), std::to_string(line), sent_at(static_cast<Nanos>(line)));
      const std::uint64_t age = std::min(mix((seed * kLines) + line) % (2 * kWindow), line);
      const Stamp* found = table.answer(std::to_string(line - age));
      ASSERT_EQ(found != nullptr, age < kWindow);
      if (found == nullptr) continue;
      ASSERT_EQ(found->read, static_cast<Nanos>(line - age));
      ++answers[line - age];
    }
    EXPECT_EQ(table.finish(0), kLines - answers.size());
  }
}

TEST(IdTable, GivesTheAnswersToARepeatedIdInTheOrderOfItsLines) {
  IdTable table(10);
  for (const Nanos time : {1, 2, 3}) table.add("a", "a", sent_at(time));
  for (const Nanos time : {1, 2, 3}) EXPECT_EQ(table.answer("a")->read, time);
  EXPECT_EQ(table.finish(100), 0U);
}

TEST(IdTable, RefusesToGuessWhichOfTwoLinesWasAnswered) {
  IdTable table(10);
  for (const Nanos time : {1, 2}) table.add("a", "a", sent_at(time));
  table.answer("a");
  EXPECT_THROW(table.finish(100), WrongOutput);
}

bool seems_buffered(Nanos gap, std::size_t lines_at_once, Nanos delay) {
  BufferingDetector detector;
  std::vector<ResultRun> runs;
  for (Nanos line = 0; line < 1000; ++line) {
    runs.push_back({.stamp = sent_at(line * gap), .count = 1});
    if (runs.size() == lines_at_once) detector.add((line * gap) + delay, std::exchange(runs, {}));
  }
  return detector.is_buffered();
}

TEST(BufferingDetector, TellsABufferFromASlowProgram) {
  EXPECT_TRUE(seems_buffered(1'000'000, 100, 50'000));
  EXPECT_FALSE(seems_buffered(1'000'000, 1, kSec));
  EXPECT_FALSE(seems_buffered(1'000'000, 100, 10 * kSec));  // This program is far behind.
  EXPECT_FALSE(seems_buffered(100, 100, 1000));             // This hold is too short to matter.
}

std::uint64_t digest_of_results(std::initializer_list<std::string_view> lines) {
  ResultDigest digest;
  for (const std::string_view line : lines) digest.add(line);
  return digest.value();
}

TEST(ResultDigest, IgnoresOnlyOrderQuotesAndTheFormOfFractions) {
  const std::uint64_t expected = digest_of_results({"0,10,a,2.5", "0,10,\"b,c\",3"});
  EXPECT_EQ(digest_of_results({"0,10,\"b,c\",3.0", "0,10,\"a\",25e-1"}), expected);
  EXPECT_EQ(digest_of_results({"1500000000001.0"}), digest_of_results({"1500000000001"}));
  EXPECT_NE(digest_of_results({"0,10,a,2.5", "0,10,b,c,3"}), expected);
  EXPECT_NE(digest_of_results({"0,10,a,3", "0,10,\"b,c\",2.5"}), expected);
  EXPECT_NE(digest_of_results({"0,10,a,2.5000001", "0,10,\"b,c\",3"}), expected);
  EXPECT_NE(digest_of_results({"0,10,a,2.5", "0,10,a,2.5", "0,10,\"b,c\",3"}), expected);
}

}  // namespace
}  // namespace spb::detail::testing
