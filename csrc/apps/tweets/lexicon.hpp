// The sentiment of a post, as the sum of its tokens' values in a lexicon of VADER's form.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "spbench/key_table.hpp"
#include "spbench/word.hpp"

namespace spb::apps::tweets {

class Lexicon {
 public:
  /// A line is a token, a tab and its value. Throws InputError, with the line.
  explicit Lexicon(const std::string& path);

  /// In thousandths. A token counts as it stands, or else in lower case and without the punctuation
  /// around it.
  [[nodiscard]] std::int64_t score(std::string_view post) const;

 private:
  [[nodiscard]] const std::int64_t* value_of(std::string_view token) const;

  KeyTable<Word, std::int64_t> values_;
};

}  // namespace spb::apps::tweets
