#include "apps/tweets/lexicon.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "apps/common/input_file.hpp"
#include "apps/text/words.hpp"

namespace spb::apps::tweets {
namespace {

std::string_view take_until(std::string_view& text, char end) {
  const std::string_view taken = text.substr(0, text.find(end));
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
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
    const std::string_view token = take_until(line, '\t');
    const std::string_view given = take_until(line, '\t');
    double value = 0;
    const auto [stop, error] = std::from_chars(given.data(), given.data() + given.size(), value);
    if (error != std::errc{} || stop != given.data() + given.size() || std::isnan(value) ||
        std::abs(value) > 1000) {
      throw InputError(
          "-param lexicon: " + path + ", line " + std::to_string(number) +
          ": it must be a token, a tab, and a number from -1000 to 1000 with a decimal point.");
    }
    const Word word(token);
    values_[values_.find_or_add(word.hash(), word)].value = std::llround(value * 1000);
  }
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
      for (char& each : bare) each = is_letter(each) ? static_cast<char>(each | 0x20) : each;
      if (bare != token) found = value_of(bare);
    }
    if (found != nullptr) sum += *found;
  }
  return sum;
}

}  // namespace spb::apps::tweets
