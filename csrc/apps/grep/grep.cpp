// How often each match of an expression occurs in each window of a text.
#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

#include "apps/common/text/counting.hpp"
#include "apps/common/text/text_source.hpp"
#include "apps/common/text/words.hpp"
#include "apps/grep/expression.hpp"

namespace spb::apps::grep {
namespace {

std::unique_ptr<Query> make_query(const Setup& setup) {
  const Expression expression(setup.params.text("pattern"));
  // Record n has the lines that start in the bytes from n * size up to (n + 1) * size, so no match
  // is cut.
  const auto cut = [size = static_cast<std::uint64_t>(setup.params.integer("record_bytes"))](
                       std::string_view rest, std::uint64_t offset, std::uint64_t number) {
    const std::uint64_t next = (number + 1) * size;
    return next <= offset ? 0 : whole_lines(rest, next - offset - 1);
  };
  auto found = from<Text>(setup, std::make_unique<TextSource>(setup, cut))
                   .flat_map<Word>([expression](const Text& record, const auto& emit) {
                     expression.for_each_match(record.text, [&](std::string_view match) {
                       check_word_length(match.size());
                       emit(Word(match));
                     });
                   });
  return count_each(std::move(found), "match");
}

}  // namespace
}  // namespace spb::apps::grep

SPB_APPLICATION(setup) { return spb::apps::grep::make_query(setup); }
