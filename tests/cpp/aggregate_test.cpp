// The parsers of `aggregate`, against answers that are worked out by other means, and on damaged
// input. tests/test_aggregate.py has the whole application.
#include <gtest/gtest.h>

#include <array>
#include <ctime>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "apps/aggregate/table.hpp"
#include "apps/aggregate/timestamp.hpp"
#include "support.hpp"

namespace spb::detail::testing {
namespace {

using apps::aggregate::CsvRows;
using apps::aggregate::parse_decimal;
using apps::aggregate::parse_time;
using Fields = std::vector<std::string>;
using NumberedRows = std::vector<std::pair<std::uint64_t, Fields>>;

NumberedRows read_rows(const std::string& path, char delimiter, bool lenient = false) {
  CsvRows rows(path);
  rows.go_to(rows.start());
  NumberedRows all;
  for (auto row = rows.next(delimiter, lenient); !row.empty(); row = rows.next(delimiter, lenient))
    all.emplace_back(rows.row_line(), Fields(row.begin(), row.end()));
  return all;
}

/// Writes a field as RFC 4180 does, with the file's own line end for each line break.
std::string in_quotes(const std::string& field, const std::string& line_end) {
  std::string text = "\"";
  for (const char each : field)
    text += each == '\n' ? line_end : std::string(each == '"' ? 2 : 1, each);
  return text + '"';
}

// Each file is longer than the 64 KiB that are read at once, so fields and line ends straddle
// reads.
TEST(CsvRows, GivesBackTheRowsThatWereWritten) {
  const TempFolder temp;
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    Random random(seed);
    const char delimiter = std::string_view(",;\t|")[seed % 4];
    const std::string line_end = std::array{"\n", "\r\n", "\r"}.at(seed % 3);
    std::string text = seed < 6 ? "\xEF\xBB\xBF" : "";
    NumberedRows written;
    for (std::uint64_t line = 1; text.size() < 70'000; ++line, text += line_end) {
      if (random.between(0, 9) == 0) continue;
      Fields& row = written.emplace_back(line, Fields{random.text("xyz", 1, 3)}).second;
      text += row.front();
      for (int left = random.between(0, 4); left != 0; --left) {
        const bool quotes = random.between(0, 1) == 0;
        const std::string& field =
            row.emplace_back(random.text(quotes ? "a \",;\t|\n" : "ab1", 0, 40));
        line += static_cast<std::uint64_t>(std::ranges::count(field, '\n'));
        text += delimiter + random.text(" ", 0, 1) + (quotes ? in_quotes(field, line_end) : field) +
                random.text(" ", 0, 1);
      }
    }
    if (seed % 2 == 0) text.resize(text.size() - line_end.size());
    ASSERT_EQ(read_rows(temp.write(text), delimiter), written) << seed;
  }
}

TEST(CsvRows, NamesTheLineAndTheCauseOfAFault) {
  const TempFolder temp;
  const std::vector<std::pair<std::string, std::string>> faults{
      {"a\n\"b\nc\n", "line 2: a quote is never closed"},
      {"a\r\n\r\n\"b\"c\n", "line 3: text follows a closing quote"},
      {std::string(20'000, ','), "over 20,000 fields"},
      {std::string(1'000'001, 'a'), "longer than 1 MB"},
      {"\xFF\xFEt", "UTF-16"},
      {std::string("PK\0", 3), "not text"}};
  for (const auto& fault : faults)
    EXPECT_TRUE(mentions(error_of([&] { read_rows(temp.write(fault.first), ','); }), fault.second));
  EXPECT_EQ(read_rows(temp.write("\"a,b\n\"c\"d\n"), ',', true),
            (NumberedRows{{1, {"a,b"}}, {2, {"cd"}}}));
}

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
    if (!fraction.empty()) text += random.text(".,", 1, 1) + fraction;
    if (exponent != 0) text += random.text("eE", 1, 1) + std::to_string(exponent);
    const auto parsed = parse_decimal(text);
    ASSERT_EQ(parsed.value.text(),
              with_point(whole + fraction, static_cast<int>(whole.size()) + exponent, sign == "-"))
        << text;
    ASSERT_FALSE(parsed.rounded) << text;
  }
}

TEST(Decimal, RoundsHalfAwayFromZeroAndAddsExactly) {
  for (const auto& [text, expected] : {std::pair{"0.0000000000000005", "0.000000000000001"},
                                       {"-0.0000000000000005", "-0.000000000000001"},
                                       {"0.00000000000000049", "0"},
                                       {"0.9999999999999999", "1"},
                                       {"7e-32000", "0"}}) {
    EXPECT_EQ(parse_decimal(text).value.text(), expected);
    EXPECT_TRUE(parse_decimal(text).rounded) << text;
  }
  auto sum = parse_decimal("0.1").value;
  sum += parse_decimal("99999999999999999999.2").value;
  EXPECT_EQ(sum.text(), "99999999999999999999.3");
  EXPECT_EQ(parse_decimal("0e32000").value.text(), "0");
}

TEST(Decimal, RefusesWhatIsNotOneNumberInRange) {
  for (const char* text : {"", "-", ".", "e5", "1e", "1e99999", "1.2.3", "1 000", "5%", "nan",
                           "0x1", "--1", "1e20", "100000000000000000000"})
    EXPECT_THROW(parse_decimal(text), std::invalid_argument) << text;
}

TEST(Decimal, AgreesWithStrtodOnAnyTextThatItAccepts) {
  Random random(2);
  int accepted = 0;
  for (int round = 0; round < 10'000; ++round) {
    const std::string text = random.text("0011999.e-+", 1, 9);
    std::string kept;
    if (!error_of<std::invalid_argument>([&] { kept = parse_decimal(text).value.text(); }).empty())
      continue;
    ++accepted;
    char* end = nullptr;
    const double expected = std::strtod(text.c_str(), &end);
    ASSERT_EQ(*end, '\0') << text;
    ASSERT_NEAR(std::stod(kept), expected, 1e-15 * (1 + std::abs(expected))) << text;
  }
  EXPECT_GT(accepted, 1000);
}

/// Formats a time with the C library's calendar. The year must have four digits.
std::string formatted(std::time_t seconds, const char* format) {
  std::tm parts{};
  std::array<char, 40> text{};
  gmtime_r(&seconds, &parts);
  return {text.data(), std::strftime(text.data(), text.size(), format, &parts)};
}

TEST(Timestamp, AgreesWithTheCLibraryInAnyZone) {
  Random random(1);
  for (int round = 0; round < 5000; ++round) {
    const auto seconds = random.between<Time>(-30'000'000'000, 250'000'000'000);
    const Time offset = round % 2 == 0 ? 0 : 60 * random.between<Time>(-1439, 1439);
    const std::string fraction = random.text("0123456789", 0, 9);
    std::string text =
        formatted(seconds + offset, random.one_of(std::array{"%FT%T", "%F %T", "%Ft%H%M%S"}));
    if (!fraction.empty()) text += random.text(".,", 1, 1) + fraction;
    text += offset == 0
                ? random.one_of(std::array{"", "Z", " UTC", "+00"})
                : (offset < 0 ? "-" : "+") +
                      formatted(std::abs(offset), random.one_of(std::array{"%H:%M", "%H%M"}));
    ASSERT_EQ(parse_time(text), (1000 * seconds) + std::stoi((fraction + "000").substr(0, 3)))
        << text;
  }
  EXPECT_EQ(parse_time("2000-02-29"), 951'782'400'000);
  EXPECT_EQ(parse_time("-1500.0"), -1500);
}

TEST(Timestamp, RefusesWhatIsNoTime) {
  for (const char* text :
       {"", "noon", "1.5", "1900-02-29", "2024-13-01", "2024-00-10", "2024-1-1", "2024-01-01T24:00",
        "2024-01-01T10:60", "2024-01-01T", "2024-01-01T10:00:00.", "2024-01-01T10:00+",
        "2024-01-01T10:00 CET", "4611686018427387904", "99999999999999999999"})
    EXPECT_THROW(parse_time(text), std::invalid_argument) << text;
}

using TableRecords = std::vector<std::tuple<Time, std::string, std::string>>;

TableRecords read_table(const std::string& path) {
  Setup setup;
  setup.input_path = path;
  apps::aggregate::Table table(setup);
  TableRecords all;
  for (apps::aggregate::Record record; table.read(record) != 0;)
    all.emplace_back(record.time, record.key.text(), record.value.text());
  return all;
}

constexpr std::string_view kSpreadsheet =
    "\xEF\xBB\xBF\"Sales, 2024\r\n\r\n# Value;note;KEY;Time;;\r\n"
    "1,50;;caf\xC3\xA9;1970-01-01T00:00:01.25Z\r\n-2e3;x;\"a key; longer than \"\"15\"\" "
    "bytes\";7;;\r\n";

TEST(AggregateTable, FindsItsColumnsBelowATitle) {
  const TempFolder temp;
  EXPECT_EQ(read_table(temp.write(kSpreadsheet)),
            (TableRecords{{1250, "caf\xC3\xA9", "1.5"},
                          {7, "a key; longer than \"15\" bytes", "-2000"}}));
}

TEST(AggregateTable, NamesTheLineAndTheCauseOfAFault) {
  const TempFolder temp;
  const std::vector<std::pair<std::string, std::string>> faults{
      {"1,a,2\n2,a\n", "line 3: it has no value"},
      {"1,a,2,3\n", "line 2: it has more fields"},
      {"soon,a,2\n", "line 2: the time 'soon' is neither"},
      {"1,a,2 kg\n", "line 2: the value '2 kg' is not a plain number"},
      {"1,caf\xE9,2\n", "line 2: the key is not in UTF-8"},
      {"1,a,1.5\n2,a,\"1,5\"\n", "line 3: one value has a point, and another a comma (line 2)"},
      {"1,a,\"1,234\"\n", "line 2: the value's mark may separate thousands"}};
  for (const auto& fault : faults)
    EXPECT_TRUE(mentions(
        error_of([&] { read_table(temp.write("time,key,value\n" + fault.first)); }), fault.second));
  EXPECT_TRUE(mentions(error_of([&] { read_table(temp.write("time,key\n")); }), "no header"));
  EXPECT_TRUE(
      mentions(error_of([&] { read_table(temp.write("time,key,value,key\n")); }), "two columns"));
}

// Any other exception fails the test, and the sanitizers check the reads.
TEST(AggregateTable, ADamagedFileIsReadOrRefusedWithItsLine) {
  const TempFolder temp;
  Random random(1);
  std::set<bool> outcomes;
  for (int round = 0; round < 1500; ++round) {
    const std::string path = temp.write(random.damage(std::string(kSpreadsheet)));
    const std::string error = error_of([&] { read_table(path); });
    ASSERT_TRUE(error.empty() || error.starts_with(path + ", line ")) << error;
    outcomes.insert(error.empty());
  }
  EXPECT_EQ(outcomes.size(), 2U);
}

}  // namespace
}  // namespace spb::detail::testing
