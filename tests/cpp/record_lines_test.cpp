// Records as lines. The quick reader must agree with the one that takes any line.
#include "spbench/detail/record_lines.hpp"

#include "harness/core/slot.hpp"
#include "support.hpp"

namespace spb::detail::testing {
namespace {

struct Mixed {
  Time time;
  std::string_view text;
  std::uint32_t count;
  double ratio;
  std::string_view last;

  static constexpr const char* kColumns = "time,text,count,ratio,last";
  static auto fields(auto& each) {
    return std::tie(each.time, each.text, each.count, each.ratio, each.last);
  }
};
using MixedFields = std::tuple<Time, std::string, std::uint32_t, double, std::string>;

/// Returns the records of the text, or the message with which it is refused.
std::variant<std::vector<MixedFields>, std::string> read_mixed(std::string text, std::size_t most) {
  const std::size_t size = text.size();
  text.append(InputLines::kPadding, ',');
  InputLines lines{.unread = std::string_view(text).substr(0, size), .owner = {}};
  std::vector<MixedFields> found;
  try {
    while (!lines.unread.empty()) {
      Slot batch(std::make_unique<Records<Mixed>>());
      EXPECT_LE(line_form_of<Mixed>()->read(lines, most, batch), most);
      for (const Mixed& each : batch.payload<Records<Mixed>>().owned)
        found.emplace_back(Mixed::fields(each));
    }
  } catch (const InputError& error) {
    return error.what();
  }
  return found;
}

TEST(RecordLines, ReadsWhatItWroteAndRefusesAlikeWithEitherLineEnd) {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const std::string_view alphabet = seed % 3 == 0 ? "abc ,\"\\\n\r" : "abc 09";
    const auto some_text = [&] {
      std::string text(random.between<std::size_t>(0, random.between<std::size_t>(0, 90)), ' ');
      for (char& each : text) each = alphabet[random.between<std::size_t>(0, alphabet.size() - 1)];
      return text;
    };
    std::vector<MixedFields> records;
    CsvBuffer written;
    for (int left = random.between(1, 120); left != 0; --left) {
      const auto bound = static_cast<Time>(std::uint64_t{1} << random.between(0U, 62U));
      const MixedFields& made =
          records.emplace_back(random.between<Time>(-bound / 8, bound), some_text(),
                               random.between<std::uint32_t>(0, ~0U >> random.between(0U, 31U)),
                               random.between(-999, 999) / 8.0, some_text());
      std::apply([&](const auto&... each) { (append_record_field(written, each), ...); }, made);
      written.end_line();
    }
    std::string text(written.view());
    const auto most = random.between<std::size_t>(1, 200);
    ASSERT_EQ(std::get<0>(read_mixed(text, most)), records);

    text[random.between<std::size_t>(0, text.size() - 2)] = ",\n-x:/9\xB0"[seed % 8];
    std::string with_cr;
    for (const char each : text) with_cr.append(each == '\n' ? "\r" : "").push_back(each);
    ASSERT_EQ(read_mixed(text, most), read_mixed(with_cr, most));
  }
}

TEST(CsvBuffer, WritesWholeNumbersAsTheStandardLibraryDoes) {
  for (std::int64_t low = -2; low < 10'000; ++low) {
    for (const std::int64_t number : {low, low * 10'001, 99'995'000 + low}) {
      ASSERT_EQ(CsvBuffer().add(number).view(), std::to_string(number) + ",");
    }
  }
}

TEST(RecordLines, PassesOverHeadersAndEmptyLinesAndNamesAWrongLine) {
  const std::string start = "time,text,count,ratio,last\n\n1,a,2,3,b\n";
  EXPECT_EQ(std::get<0>(read_mixed(start, 5)), (std::vector<MixedFields>{{1, "a", 2, 3, "b"}}));
  for (const char* line : {"1,a,2,3\n", "1,a,2,3,b,c\n", "1,a,4294967296,3,b\n", "1,a,,3,b\n"})
    EXPECT_TRUE(mentions(std::get<1>(read_mixed(start + line, 1)), "line 4, '1,a,"));
}

}  // namespace
}  // namespace spb::detail::testing
