// How often each word occurs in each window of a text.
#include <algorithm>
#include <cstdint>
#include <memory>
#include <utility>

#include "apps/common/text/counting.hpp"
#include "apps/common/text/text_source.hpp"
#include "apps/common/text/words.hpp"

namespace spb::apps::wordcount {
namespace {

std::unique_ptr<Query> make_query(const Setup& setup) {
  // Record n ends at byte (n + 1) * size. If that would split a word, the record ends after the
  // word.
  const auto cut = [size = static_cast<std::uint64_t>(setup.params.integer("record_bytes"))](
                       std::string_view rest, std::uint64_t offset, std::uint64_t number) {
    std::size_t end = ((number + 1) * size) - std::min(offset, (number + 1) * size);
    const std::size_t least = end;
    while (end != 0 && end < rest.size() && is_letter(rest[end - 1]) && is_letter(rest[end])) ++end;
    check_word_length(end - least);
    return end < rest.size() ? end : std::string_view::npos;
  };
  auto found = from<Text>(setup, std::make_unique<TextSource>(setup, cut))
                   .flat_map<Word>([](const Text& record, const auto& emit) {
                     for_each_word(record.text, emit);
                   });
  return count_each(std::move(found), "word");
}

}  // namespace
}  // namespace spb::apps::wordcount

SPB_APPLICATION(setup) { return spb::apps::wordcount::make_query(setup); }
