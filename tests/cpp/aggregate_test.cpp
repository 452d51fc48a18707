// The exact decimals of `aggregate`, against answers that are worked out by other means.
#include <gtest/gtest.h>

#include <string>

#include "apps/aggregate/decimal.hpp"
#include "support.hpp"

namespace spb::detail::testing {
namespace {

using apps::aggregate::Decimal;

/// The usual text of `digits` with the point after `point` of them, found by moving characters.
std::string with_point(std::string digits, int point, bool negative) {
  const auto whole = static_cast<std::size_t>(std::ptrdiff_t{point} + 60);
  digits = std::string(60, '0') + digits + std::string(60, '0');
  digits.insert(whole, ".");
  digits.erase(0, std::min(digits.find_first_not_of('0'), whole - 1));
  digits.erase(digits.find_last_not_of('0') + 1);
  if (digits.ends_with('.')) digits.pop_back();
  return negative && digits != "0" ? "-" + digits : digits;
}

TEST(Decimal, KeepsEveryDigitThatFits) {
  Random random(1);
  for (int round = 0; round < 5000; ++round) {
    const std::string whole = random.text("00123456789", 1, 15);
    const std::string fraction = random.text("00123456789", 0, 10);
    const int exponent = random.between(-5, 5);
    const std::string sign = random.text("+-", 0, 1);
    std::string text = sign + whole;
    if (!fraction.empty()) text += "." + fraction;
    if (exponent != 0) text += random.text("eE", 1, 1) + std::to_string(exponent);
    const auto parsed = Decimal::parse(text);
    ASSERT_EQ(parsed.text(),
              with_point(whole + fraction, static_cast<int>(whole.size()) + exponent, sign == "-"))
        << text;
  }
}

TEST(Decimal, RoundsHalfAwayFromZeroAndAddsExactly) {
  for (const auto& [text, expected] : {std::pair{"0.0000000000000005", "0.000000000000001"},
                                       {"-0.0000000000000005", "-0.000000000000001"},
                                       {"0.00000000000000049", "0"},
                                       {"0.9999999999999999", "1"},
                                       {"7e-32000", "0"}}) {
    EXPECT_EQ(Decimal::parse(text).text(), expected);
  }
  auto sum = Decimal::parse("0.1");
  sum += Decimal::parse("99999999999999999999.2");
  EXPECT_EQ(sum.text(), "99999999999999999999.3");
  EXPECT_EQ(Decimal::parse("0e32000").text(), "0");
}

TEST(Decimal, RefusesWhatIsNotOneNumberInRange) {
  for (const char* text : {"", "-", ".", "e5", "1e", "1e99999", "1.2.3", "1 000", "5%", "nan",
                           "0x1", "--1", "1e20", "100000000000000000000"})
    EXPECT_THROW(Decimal::parse(text), std::invalid_argument) << text;
}

TEST(Decimal, AgreesWithStrtodOnAnyTextThatItAccepts) {
  Random random(2);
  int accepted = 0;
  for (int round = 0; round < 10'000; ++round) {
    const std::string text = random.text("0011999.e-+", 1, 9);
    std::string kept;
    if (!error_of<std::invalid_argument>([&] { kept = Decimal::parse(text).text(); }).empty())
      continue;
    ++accepted;
    char* end = nullptr;
    const double expected = std::strtod(text.c_str(), &end);
    ASSERT_EQ(*end, '\0') << text;
    ASSERT_NEAR(std::stod(kept), expected, 1e-15 * (1 + std::abs(expected))) << text;
  }
  EXPECT_GT(accepted, 1000);
}

}  // namespace
}  // namespace spb::detail::testing
