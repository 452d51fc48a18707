// A word is a run of ASCII letters, lower-cased.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

#include "spbench/errors.hpp"
#include "spbench/word.hpp"

namespace spb::apps {

/// Returns a letter in lower case. Other bytes give no useful result.
constexpr char lowered(char byte) noexcept {
  return static_cast<char>(static_cast<unsigned char>(byte) | 0x20U);
}

constexpr bool is_letter(char byte) noexcept {
  return static_cast<unsigned char>(lowered(byte) - 'a') < 26;
}

/// Returns a mask with a bit for each of 64 bytes, set where the byte is a letter.
inline std::uint64_t letters_in(const char* bytes) noexcept {
  std::array<std::uint8_t, 64> flags{};
  for (std::size_t i = 0; i < flags.size(); ++i) flags[i] = is_letter(bytes[i]) ? 1 : 0;
  std::uint64_t bits = 0;
  for (unsigned i = 0; i < 64; i += 8) {
    std::uint64_t eight = 0;
    std::memcpy(&eight, &flags[i], sizeof eight);
    bits |= ((eight * 0x0102040810204080ULL) >> 56U) << i;
  }
  return bits;
}

/// Each window keeps and writes a word or a match anew, so its length has a limit.
inline void check_word_length(std::size_t bytes) {
  if (bytes > 1'000'000) [[unlikely]] {
    throw InputError("the input has a word or a match that is longer than the limit of 1 MB.");
  }
}

[[gnu::noinline]] inline Word long_word(std::string_view text) {
  const std::string_view letters(text.begin(), std::ranges::find_if_not(text, is_letter));
  check_word_length(letters.size());
  std::string word(letters);
  for (char& each : word) each = lowered(each);
  return Word(word);
}

/// Calls `use` with each word. Word boundaries come from bit masks, because a loop over letters
/// would mispredict a branch at every boundary.
template <class Use>
void for_each_word(std::string_view text, Use use) {
  // A short word that starts within a step then ends within the 64-byte block.
  constexpr std::size_t kStep = 48;
  constexpr std::uint64_t kLower = 0x2020202020202020ULL;
  std::uint64_t after_letter = 0;
  for (std::size_t at = 0; at < text.size(); at += kStep) {
    std::array<char, 64> padded{};
    const char* block = &text[at];
    if (text.size() - at < padded.size())
      block = static_cast<char*>(std::memcpy(padded.data(), block, text.size() - at));
    const std::uint64_t letters = letters_in(block);
    std::uint64_t starts =
        letters & ~((letters << 1U) | after_letter) & ((std::uint64_t{1} << kStep) - 1);
    after_letter = (letters >> (kStep - 1)) & 1U;
    for (; starts != 0; starts &= starts - 1) {
      const auto start = static_cast<std::size_t>(std::countr_zero(starts));
      const auto length = static_cast<std::size_t>(std::countr_one(letters >> start));
      if (length > Word::kMaxInlineBytes) [[unlikely]] {
        use(long_word(text.substr(at + start)));
        continue;
      }
      std::array<std::uint64_t, 2> bytes{};
      std::memcpy(bytes.data(), block + start, sizeof bytes);
      use(Word::from_start_of({bytes[0] | kLower, bytes[1] | kLower}, length));
    }
  }
}

}  // namespace spb::apps
