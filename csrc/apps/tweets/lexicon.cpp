#include "apps/tweets/lexicon.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "apps/common/input_file.hpp"
#include "apps/common/text/words.hpp"

namespace spb::apps::tweets {
namespace {

std::string_view take_until(std::string_view& text, char end) {
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

/// Takes the next field, without the spaces around it and the quotes that a spreadsheet adds.
std::string take_field(std::string_view& line) {
  std::string_view text = take_until(line, '\t');
  text = text.substr(0, text.find_last_not_of(' ') + 1);
  text.remove_prefix(std::min(text.find_first_not_of(' '), text.size()));
  if (text.size() < 2 || text.front() != '"' || text.back() != '"') return std::string(text);
  std::string field;
  for (std::size_t at = 1; at + 1 < text.size(); at += text[at] == '"' ? 2U : 1U) field += text[at];
  return field;
}

}  // namespace

Lexicon::Lexicon(const std::string& path) {
  Buffer buffer;
  const InputFile file(path, false);
  const std::span<const char> bytes = file.read(0, file.size(), buffer);
  std::string_view text(bytes.data(), bytes.size());
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  const char line_end = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  for (std::uint64_t number = 1; !text.empty(); ++number) {
    std::string_view line = take_until(text, line_end);
    line = line.substr(0, line.find_last_not_of(" \t\r") + 1);
    if (line.empty()) continue;
    const std::string token = take_field(line);
    const std::string given = take_field(line);
    double value = 0;
    const char* end = given.data() + given.size();
    const auto [stop, error] =
        std::from_chars(given.data() + (given.starts_with('+') ? 1 : 0), end, value);
    if (token.empty() || error != std::errc{} || stop != end || std::isnan(value) ||
        std::abs(value) > 1000) {
      throw InputError("-param lexicon: " + path + ", line " + std::to_string(number) +
                       ": it must be a token, a tab, and a number from -1000 to 1000 with a "
                       "decimal point. The file is UTF-8, with no header.");
    }
    const Word word(token);
    values_[values_.find_or_add(word.hash(), word)].value = std::llround(value * 1000);
  }
  if (values_.end() == 0) throw InputError("-param lexicon: " + path + " has no entry");
}

const std::int64_t* Lexicon::value_of(std::string_view token) const {
  const Word word(token);
  return values_.find(word.hash(), word);
}

std::int64_t Lexicon::score(std::string_view post) const {
  std::int64_t sum = 0;
  std::string bare;
  while (!post.empty()) {
    const std::string_view token = take_until(post, ' ');
    const std::int64_t* found = value_of(token);
    if (found == nullptr) {
      const auto* first = std::ranges::find_if(token, is_letter);
      const auto* last = token.end();
      while (last != first && !is_letter(*(last - 1))) --last;
      bare.assign(first, last);
      for (char& each : bare) each = is_letter(each) ? lowered(each) : each;
      if (bare != token) found = value_of(bare);
    }
    if (found != nullptr) sum += *found;
  }
  return sum;
}

}  // namespace spb::apps::tweets
