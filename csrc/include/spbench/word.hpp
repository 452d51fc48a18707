// A string for keys, which is copied, compared and hashed as two numbers when it is short.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <utility>

#include "spbench/digest.hpp"

namespace spb {

class Word {
 public:
  static constexpr std::size_t kMaxInlineBytes = 15;
  static constexpr std::size_t kMostShort = kMaxInlineBytes;  ///< The name in the first release.

  Word() = default;
  explicit Word(std::string_view text) {
    if (text.size() > kMaxInlineBytes) {
      halves_ = {keep(text), 0};
      std::memcpy(&halves_[1], text.data(), sizeof halves_[1]);
      halves_[1] |= kLong;
    } else if (!text.empty()) {
      std::memcpy(halves_.data(), text.data(), text.size());
      halves_[1] |= std::uint64_t{text.size()} << 56U;
    }
  }
  /// Makes a word of the first `length` of these bytes, without a branch. `length` is at most
  /// kMaxInlineBytes.
  static Word from_start_of(std::array<std::uint64_t, 2> bytes, std::size_t length) noexcept {
    __extension__ using Both = unsigned __int128;
    const Both kept = (Both{1} << (8 * length)) - 1;
    Word word;
    word.halves_ = {
        bytes[0] & static_cast<std::uint64_t>(kept),
        (bytes[1] & static_cast<std::uint64_t>(kept >> 64U)) | (std::uint64_t{length} << 56U)};
    return word;
  }
  [[gnu::always_inline]] Word(const Word& other) : halves_(other.halves_) {
    if (other.is_long()) [[unlikely]] {
      long_text()->owners.fetch_add(1, std::memory_order_relaxed);
    }
  }
  Word(Word&& other) noexcept : halves_(std::exchange(other.halves_, {})) {}
  Word& operator=(Word other) noexcept {
    std::swap(halves_, other.halves_);
    return *this;
  }
  [[gnu::always_inline]] ~Word() {
    if (is_long()) [[unlikely]] {
      release(long_text());
    }
  }

  [[nodiscard]] std::string_view text() const noexcept {
    if (is_long()) return long_text()->text;
    return {reinterpret_cast<const char*>(halves_.data()), halves_[1] >> 56U};
  }
  [[nodiscard, gnu::always_inline]] std::uint64_t hash() const noexcept {
    return is_long() ? long_text()->hash : mix(halves_[0] + (halves_[1] * 0x9E3779B185EBCA87ULL));
  }
  [[gnu::always_inline]] bool operator==(const Word& other) const noexcept {
    return halves_[1] == other.halves_[1] &&
           (halves_[0] == other.halves_[0] || (is_long() && long_equals(other)));
  }
  /// Words are ordered by their bytes.
  [[gnu::always_inline]] bool operator<(const Word& other) const noexcept {
    if (!is_long() && !other.is_long()) return in_order() < other.in_order();
    return start() != other.start() ? start() < other.start() : long_less(other);
  }

 private:
  static constexpr std::uint64_t kLong = std::uint64_t{0xFF} << 56U;

  /// The copies of a long word share this, so that a result for each window allocates nothing.
  struct Shared {
    std::atomic<std::size_t> owners;
    std::uint64_t hash;
    std::string text;
  };

  // These functions are out of line, so that a caller's loop holds only the code for short words.
  [[gnu::noinline]] static std::uintptr_t keep(std::string_view text) {
    return reinterpret_cast<std::uintptr_t>(
        new Shared{.owners = 1, .hash = Digest::of(text), .text = std::string(text)});
  }
  [[gnu::noinline]] static void release(Shared* shared) noexcept {
    if (shared->owners.fetch_sub(1, std::memory_order_acq_rel) == 1) delete shared;
  }
  [[nodiscard, gnu::noinline]] bool long_less(const Word& other) const noexcept {
    return text() < other.text();
  }
  [[nodiscard, gnu::noinline]] bool long_equals(const Word& other) const noexcept {
    return text() == other.text();
  }

  [[nodiscard]] bool is_long() const noexcept { return halves_[1] >= kLong; }
  [[nodiscard]] Shared* long_text() const noexcept {
    return reinterpret_cast<Shared*>(halves_[0]);  // NOLINT(performance-no-int-to-ptr)
  }
  /// Returns the first seven bytes, as a number that is in their order.
  [[nodiscard]] std::uint64_t start() const noexcept {
    return __builtin_bswap64(halves_[is_long() ? 1 : 0] & ~kLong);
  }
  [[nodiscard]] std::pair<std::uint64_t, std::uint64_t> in_order() const noexcept {
    return {__builtin_bswap64(halves_[0]), __builtin_bswap64(halves_[1])};
  }

  // A short word has its bytes here, with their number in the last byte. A long word has a pointer,
  // its first seven bytes, and kLong in the last byte.
  std::array<std::uint64_t, 2> halves_{};
};

}  // namespace spb
