// Lines of a CSV table, the same in every locale.
#pragma once

#include <algorithm>
#include <bit>
#include <charconv>
#include <concepts>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <type_traits>

#include "spbench/csv_text.hpp"

namespace spb {

/// Text that is built field by field. Numbers are written in place, which a std::string allows only
/// for characters that it has first filled with zeros.
class CsvBuffer {
 public:
  CsvBuffer() = default;
  /// In a table that people open, text like a formula gets an apostrophe before it.
  explicit CsvBuffer(bool guards_formulas) : guards_formulas_(guards_formulas) {}

  [[nodiscard]] bool guards_formulas() const noexcept { return guards_formulas_; }

  /// Appends the field and a comma.
  template <class Field>
  CsvBuffer& add(const Field& field) {
    if constexpr (std::is_arithmetic_v<Field>) {
      char* const at = room_for(kLongestNumber + 1);
      char* const end = write_number(at, +field);
      *end = ',';
      size_ += static_cast<std::size_t>(end - at) + 1;
    } else if constexpr (requires { field.has_value(); }) {
      field ? void(add(*field)) : append(",");
    } else if constexpr (requires { field.text(); }) {
      add_text(field.text());
    } else {
      add_text(field);
    }
    return *this;
  }
  void append(std::string_view text) {
    std::ranges::copy(text, room_for(text.size()));
    size_ += text.size();
  }
  /// Turns the last field's comma into a line end.
  void end_line() noexcept { bytes_[size_ - 1] = '\n'; }

  [[nodiscard]] std::string_view view() const noexcept { return {bytes_.data(), size_}; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  void clear() noexcept { size_ = 0; }

 private:
  static constexpr std::size_t kLongestNumber = 48;

  /// std::to_chars has a loop over the digits, whose end is mispredicted where lengths vary. A
  /// small number is therefore split into its eight digits at once.
  template <class Number>
  static char* write_number(char* at, Number number) noexcept {
    if constexpr (std::integral<Number> && sizeof(Number) <= sizeof(std::uint64_t)) {
      if (auto digits = static_cast<std::uint64_t>(number); digits < 100'000'000) [[likely]] {
        digits = (digits / 10'000) | ((digits % 10'000) << 32U);
        const std::uint64_t hundreds = ((digits * 10'486) >> 20U) & 0x0000007F0000007FULL;
        digits = hundreds | ((digits - (100 * hundreds)) << 16U);
        const std::uint64_t tens = ((digits * 103) >> 10U) & 0x000F000F000F000FULL;
        digits = tens | ((digits - (10 * tens)) << 8U);
        const auto zeros = static_cast<unsigned>(std::countr_zero(digits | (1ULL << 56U))) / 8;
        digits = (digits | 0x3030303030303030ULL) >> (8 * zeros);
        std::memcpy(at, &digits, sizeof digits);
        return at + sizeof digits - zeros;
      }
    }
    return std::to_chars(at, at + kLongestNumber, number).ptr;
  }

  void add_text(std::string_view text) {
    if (needs_quotes(text) || (guards_formulas_ && is_like_formula(text))) [[unlikely]] {
      std::string quoted;
      guards_formulas_ ? append_csv_text(quoted, text) : append_exact_csv_text(quoted, text);
      append(quoted);
    } else {
      append(text);
    }
    append(",");
  }
  char* room_for(std::size_t count) {
    if (size_ + count > bytes_.size()) [[unlikely]] {
      bytes_.resize(2 * (size_ + count));
    }
    return bytes_.data() + size_;
  }

  std::string bytes_;
  std::size_t size_ = 0;
  bool guards_formulas_ = false;
};

}  // namespace spb
