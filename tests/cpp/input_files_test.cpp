// The other parsers of files: lexicons, signatures, words, captures and ferret's index. On damaged
// input any exception but the documented one fails a test, and the sanitizers check the reads.
#include <gtest/gtest.h>

#include <array>
#include <cctype>
#include <iterator>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "apps/common/packets/capture.hpp"
#include "apps/common/text/words.hpp"
#include "apps/ferret/index_file.hpp"
#include "apps/malware/signature_file.hpp"
#include "apps/tweets/lexicon.hpp"
#include "support.hpp"

namespace spb::detail::testing {
namespace {

/// Gives `read` many damaged copies of `sound`, of which it must accept some and refuse others.
void expect_both_outcomes(const std::string& sound, const auto& read) {
  Random random(1);
  std::set<bool> outcomes;
  for (int round = 0; round < 1000; ++round)
    outcomes.insert(error_of([&] { read(random.damage(sound)); }).empty());
  EXPECT_EQ(outcomes.size(), 2U);
}

TEST(Lexicon, ScoresAPostAsTheSumOfItsTokens) {
  const TempFolder temp;
  Random random(1);
  for (const char* line_end : {"\n", "\r\n", "\r"}) {
    std::map<std::string, std::int64_t> values;
    std::string text = "\xEF\xBB\xBF";
    for (int line = 0; line < 200; ++line) {
      const std::string token = random.text("abc", 1, line % 2 == 0 ? 3 : 20);
      const int value = random.between(-4000, 4000);
      values[token] = value;
      text += (line % 3 == 0 ? '"' + token + '"' : token) + "\t " + std::to_string(value / 1000.0) +
              "\t[1, 2]" + line_end;
    }
    const apps::tweets::Lexicon lexicon(temp.write(text));
    std::string post = "unknown";
    std::int64_t expected = 0;
    for (const auto& [token, value] : values) {
      std::string shouted = token;
      shouted[0] = static_cast<char>(std::toupper(token[0]));
      post.append(" ").append(token).append("  (").append(shouted).append("!)");
      expected += 2 * value;
      ASSERT_EQ(lexicon.score(post), expected) << token;
    }
  }
}

TEST(Lexicon, RefusesAFaultyLine) {
  const TempFolder temp;
  const auto load = [&](const std::string& text) {
    return apps::tweets::Lexicon(temp.write(text)).score("a :) \xFF !");
  };
  for (const std::string line : {"b", "b\t1,5", "b\tnan", "b\t1001", "b\t+", "\t1", "b 1"})
    EXPECT_TRUE(mentions(error_of([&] { load("a\t1\n\n" + line); }), "line 3:")) << line;
  EXPECT_TRUE(mentions(error_of([&] { load(" \n"); }), "has no entry"));
  expect_both_outcomes("a\t+1.5\r\n\":\"\")\"\t-2\t0.5\r\n", load);
}

TEST(SignatureFile, GivesBackTheBytesThatWereWritten) {
  Random random(1);
  for (const char* line_end : {"\n", "\r\n", "\r"}) {
    std::vector<apps::malware::SignatureLine> written;
    std::string text = "\xEF\xBB\xBF";
    for (std::uint32_t line = 1; line < 200; ++line) {
      std::string bytes(random.between<std::size_t>(0, 6), ' ');
      if (line % 4 == 0) text += "0x";
      for (char& each : bytes) {
        const auto value = random.between(0U, 255U);
        const char* digits = random.one_of(std::array{"0123456789abcdef", "0123456789ABCDEF"});
        text += std::string{digits[value / 16], digits[value % 16]} + random.text(" \t", 0, 1);
        each = static_cast<char>(value);
      }
      text += std::string(line % 3 == 0 ? "# 0g" : "") + line_end;
      if (!bytes.empty()) written.push_back({.line = line, .bytes = bytes});
    }
    EXPECT_EQ(apps::malware::parse_signatures(text, "list"), written);
  }
}

TEST(SignatureFile, RefusesAFaultyLine) {
  const auto parse = [](const std::string& text) { apps::malware::parse_signatures(text, "list"); };
  const std::vector<std::pair<std::string, std::string>> faults{
      {"00\n4d??", "list, line 2: '?' is not a hex digit"},
      {"abc", "odd number"},
      {"\xC3\xA9", "not ASCII"},
      {std::string(4098, 'a'), "longer than 2,048"},
      {"# nothing\n", "list has none"}};
  for (const auto& fault : faults)
    EXPECT_TRUE(mentions(error_of([&] { parse(fault.first); }), fault.second));
  EXPECT_EQ(error_of([&] { parse(std::string(4096, 'a')); }), "");
  expect_both_outcomes("0x4d 5a # a name\r\n00ff\n", parse);
}

TEST(Words, AreTheRunsOfLettersThatAPlainLoopFinds) {
  Random random(1);
  for (int round = 0; round < 2000; ++round) {
    const std::string text =
        random.text(round % 2 == 0 ? "aZzA@[`{ \xC1\xE1" : "abcdefghijklMNOPQRS ", 0, 200);
    std::vector<std::string> expected(1);
    for (const char each : text + " ") {
      const auto byte = static_cast<unsigned char>(each);
      if (std::isalpha(byte) != 0) {
        expected.back() += static_cast<char>(std::tolower(byte));
      } else if (!expected.back().empty()) {
        expected.emplace_back();
      }
    }
    expected.pop_back();
    const std::vector<char> exact(text.begin(), text.end());  // No byte lies beyond the text.
    std::vector<std::string> found;
    apps::for_each_word({exact.data(), exact.size()},
                        [&](const Word& word) { found.emplace_back(word.text()); });
    ASSERT_EQ(found, expected) << text;
  }
}

/// A pcap file of raw IP, with the frames one second apart.
std::string pcap_of(const std::vector<std::string>& frames) {
  std::string bytes;
  const auto put = [&](std::initializer_list<std::uint32_t> words) {
    bytes.append(reinterpret_cast<const char*>(words.begin()), 4 * words.size());
  };
  put({0xA1B2C3D4, 0x00040002, 0, 0, 65535, 101});
  for (std::uint32_t second = 0; const std::string& frame : frames) {
    const auto size = static_cast<std::uint32_t>(frame.size());
    put({second++, 0, size, size});
    bytes += frame;
  }
  return bytes;
}

TEST(Capture, GivesTheWholePacketsOfAFileThatIsCutAnywhere) {
  const TempFolder temp;
  const std::vector<std::string> frames{std::string(30, 'E'), "ab", std::string(50, '`')};
  const std::string whole = pcap_of(frames);
  for (const bool in_memory : {false, true}) {
    const auto read = [&](const std::string& bytes) {
      spb::Setup setup;
      setup.input_path = temp.write(bytes);
      setup.in_memory = in_memory;
      std::vector<std::string> found;
      apps::Packet packet;
      for (apps::Capture capture(setup, 0); !capture.at_end();) {
        capture.read(packet);
        found.emplace_back(packet.frame.begin(), packet.frame.end());
      }
      return found;
    };
    for (std::size_t size = pcap_of({frames[0]}).size(); size <= whole.size(); ++size) {
      std::vector<std::string> expected = frames;
      while (pcap_of(expected).size() > size) expected.pop_back();
      ASSERT_EQ(read(whole.substr(0, size)), expected) << size;
    }
    expect_both_outcomes(whole, read);
  }
}

TEST(IndexFile, GivesBackItsEntriesAndNoticesAnyDamage) {
  using apps::ferret::read_index;
  using apps::ferret::UnusableIndex;
  const TempFolder temp;
  const std::filesystem::path path = temp.folder / "cache/index";
  EXPECT_FALSE(read_index(path, 7));
  const std::vector<apps::ferret::IndexEntry> entries{
      {.signature = {{.weight = 0.25F, .features = {1, 2}}, {.weight = 0.75F, .features = {3}}},
       .fault = ""},
      {.signature = {}, .fault = "cut short"}};
  apps::ferret::write_index(path, 7, entries);
  EXPECT_TRUE(
      std::ranges::equal(read_index(path, 7).value_or(std::vector<apps::ferret::IndexEntry>{}),
                         entries, [](const auto& one, const auto& other) {
                           return one.signature == other.signature && one.fault == other.fault;
                         }));
  EXPECT_TRUE(mentions(error_of<UnusableIndex>([&] { read_index(path, 8); }), "stale"));

  std::ifstream file(path, std::ios::binary);
  const std::string sound(std::istreambuf_iterator<char>(file), {});
  Random random(1);
  for (int round = 0; round < 500; ++round) {
    const std::string bytes = random.damage(sound);
    const std::string error = error_of<UnusableIndex>([&] { read_index(temp.write(bytes), 7); });
    ASSERT_EQ(error.starts_with("damaged"), bytes != sound) << round;
  }
}

}  // namespace
}  // namespace spb::detail::testing
