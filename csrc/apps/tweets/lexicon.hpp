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
  /// Each line of the file is a token, a tab and the token's value. A faulty line throws an
  /// InputError that names it.
  explicit Lexicon(const std::string& path);

  /// Returns the post's score in thousandths. A token is looked up as it stands, and failing that
  /// in lower case and without the punctuation around it.
  [[nodiscard]] std::int64_t score(std::string_view post) const;

 private:
  [[nodiscard]] const std::int64_t* value_of(std::string_view token) const;

  KeyTable<Word, std::int64_t> values_;
};

}  // namespace spb::apps::tweets
