// Two readers of a line's fields. PlainFields is the quick one, and RecordFields takes any line.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <deque>
#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

#include "spbench/detail/byte_masks.hpp"

namespace spb::detail {

template <class Field>
concept IsArray = requires { sizeof(std::tuple_size<Field>); };

/// Sets `field` from the next fields of a PlainFields or a RecordFields.
template <class Field>
[[gnu::always_inline]] inline void take_field(auto& fields, Field& field) {
  if constexpr (IsArray<Field>) {
    for (auto& each : field) take_field(fields, each);
  } else if constexpr (std::is_enum_v<Field>) {
    field = static_cast<Field>(fields.template number<std::underlying_type_t<Field>>());
  } else if constexpr (std::same_as<Field, bool>) {
    field = fields.template number<int>() != 0;
  } else if constexpr (std::is_arithmetic_v<Field>) {
    field = fields.template number<Field>();
  } else if constexpr (requires { Field::parse(std::string()); }) {
    const std::string text(fields.text());
    field = Field::parse(text);
  } else {
    field = Field(fields.text());
  }
}

template <class Number>
bool parse_number(std::string_view text, Number& value) {
  const char* const end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, value);
  return error == std::errc() && stop == end;
}

/// Takes the fields of one line in turn. Throws std::invalid_argument with the cause.
class RecordFields {
 public:
  /// A record's texts point into strings that are added to `kept`.
  RecordFields(std::string_view line, std::deque<std::string>& kept) : rest_(line), kept_(&kept) {}

  template <class Number>
  Number number() {
    const std::string_view field = next();
    if (Number value{}; parse_number(field, value)) return value;
    throw std::invalid_argument(std::string(1, '\'').append(field.substr(0, 40)) +
                                "' is no number there");
  }

  std::string_view text() {
    std::string_view field = next();
    if (field.size() >= 2 && field.starts_with('"')) field = field.substr(1, field.size() - 2);
    std::string& plain = kept_->emplace_back();
    for (std::size_t at = 0; at < field.size(); ++at) {
      const bool escaped = field[at] == '\\';
      if ((escaped || field[at] == '"') && at + 1 < field.size()) ++at;
      plain += field[at];
      if (escaped && field[at] == 'n') plain.back() = '\n';
      if (escaped && field[at] == 'r') plain.back() = '\r';
    }
    return plain;
  }

  void check_end() const {
    if (!ended_) throw std::invalid_argument("it has too many fields");
  }

 private:
  /// Returns the next field as the line has it, with any quotes.
  std::string_view next() {
    if (ended_) throw std::invalid_argument("it has too few fields");
    std::size_t end = 0;
    for (bool quoted = false; end < rest_.size() && (quoted || rest_[end] != ','); ++end)
      quoted = quoted != (rest_[end] == '"');
    const std::string_view field = rest_.substr(0, end);
    ended_ = end == rest_.size();
    rest_.remove_prefix(ended_ ? end : end + 1);
    return field;
  }

  std::string_view rest_;
  std::deque<std::string>* kept_;
  bool ended_ = false;
};

/// The ends of the fields of whole lines. They are found a block at a time, with few branches. A
/// quote or a backslash counts as an end too, which shows that its line is not plain.
class FieldEnds {
 public:
  /// This many bytes after the lines must be readable.
  static constexpr std::size_t kPadding = 64;

  explicit FieldEnds(std::string_view lines)  // NOLINT(cppcoreguidelines-pro-type-member-init)
      : unscanned_(lines.data()), end_(std::to_address(lines.end())) {}

  /// Returns the next ends. After the last line, it gives that line's end again and again.
  [[gnu::noinline]] std::span<const char* const> find_more() noexcept {
    const char** out = found_.data();
    for (const char* block = unscanned_; block < end_ && out <= &found_[kAtOnce];
         unscanned_ = block += 64) {
      std::uint64_t mask = wide_mask_of<',', '\n', '"', '\\'>(block);
      if (end_ - block < 64) mask &= (std::uint64_t{1} << static_cast<unsigned>(end_ - block)) - 1;
      const char** const after = out + std::popcount(mask);
      // Ends are written in eights, and those that are not there are overwritten later.
      do {  // NOLINT(cppcoreguidelines-avoid-do-while)
#pragma GCC unroll 8
        for (int i = 0; i < 8; ++i, mask &= mask - 1) {
          asm("" : "+r"(mask));  // GCC would otherwise add a branch for an empty mask.
          *out++ = block + std::countr_zero(mask);
        }
      } while (mask != 0);
      out = after;
    }
    if (out == found_.data()) *out++ = end_ - 1;
    return {found_.data(), out};
  }

 private:
  static constexpr std::size_t kAtOnce = 256;

  const char* unscanned_;
  const char* end_;
  std::array<const char*, kAtOnce + 65> found_;
};

/// Takes the fields of lines that have no quote, backslash or CR. It throws nothing: what it gave
/// for a line is valid only if end_line() then returns true.
class PlainFields {
 public:
  PlainFields(const char* first, FieldEnds& ends) : start_(first), ends_(&ends) {}

  [[gnu::always_inline]] std::string_view text() noexcept {
    if (next_ == last_) [[unlikely]] {
      const std::span<const char* const> more = ends_->find_more();
      next_ = more.data();
      last_ = std::to_address(more.end());
    }
    const char* const end = *next_++;
    faults_ |= static_cast<unsigned char>(std::exchange(separator_, *end)) ^ unsigned { ',' };
    const char* const start = std::min(std::exchange(start_, end + 1), end);
    return {start, end};
  }

  template <class Number>
  [[gnu::always_inline]] Number number() noexcept {
    const std::string_view field = text();
    if constexpr (std::integral<Number> && sizeof(Number) >= 4) {
      if (field.size() - 1 < 8) [[likely]] {
        std::uint64_t digits = 0;
        std::memcpy(&digits, field.data(), sizeof digits);
        digits = (digits ^ 0x3030303030303030ULL) << (64 - (8 * field.size()));
        if ((((digits + 0x7676767676767676ULL) | digits) & 0x8080808080808080ULL) == 0) [[likely]] {
          return static_cast<Number>(value_of(digits));
        }
      }
    }
    Number value{};
    faults_ |= parse_number(field, value) ? 0U : 1U;
    return value;
  }

  bool end_line() noexcept {
    return faults_ == 0 && std::exchange(separator_, ',') == '\n' && start_[-2] != '\r';
  }
  /// Returns the start of the next line, once end_line() has returned true.
  [[nodiscard]] const char* position() const noexcept { return start_; }

 private:
  /// Each byte is a digit, and the lowest byte is the most significant one.
  static std::uint64_t value_of(std::uint64_t digits) noexcept {
    digits = ((digits * 10) + (digits >> 8U)) & 0x00FF00FF00FF00FFULL;
    digits = ((digits * 100) + (digits >> 16U)) & 0x0000FFFF0000FFFFULL;
    return ((digits * 10'000) + (digits >> 32U)) & 0xFFFFFFFFULL;
  }

  const char* start_;
  FieldEnds* ends_;
  const char* const* next_ = nullptr;
  const char* const* last_ = nullptr;
  char separator_ = ',';  // The character that ended the last field.
  unsigned faults_ = 0;
};

}  // namespace spb::detail
