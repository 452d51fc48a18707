// A number with 15 decimal places, so that a sum is exact, and the same in any order.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string>
#include <string_view>

#include "spbench/digest.hpp"

namespace spb::apps::aggregate {

struct Decimal {
  __extension__ using Units = __int128;
  __extension__ using Bits = unsigned __int128;
  static constexpr int kPlaces = 15;
  static constexpr Units kOne = 1'000'000'000'000'000;

  Units units = 0;

  /// It wraps around, which leaves a sum right if the whole of it fits.
  void operator+=(Decimal other) noexcept {
    units = static_cast<Units>(static_cast<Bits>(units) + static_cast<Bits>(other.units));
  }
  void lower_to(Decimal other) noexcept { take_if(other.units < units, other); }
  void raise_to(Decimal other) noexcept { take_if(units < other.units, other); }
  /// With no branch, since among a few values a new extreme cannot be predicted. It goes by halves,
  /// which GCC keeps in registers.
  void take_if(bool takes, Decimal other) noexcept {
    using Halves = std::array<std::uint64_t, 2>;
    const std::uint64_t mask = 0 - static_cast<std::uint64_t>(takes);
    const auto own = std::bit_cast<Halves>(units);
    const auto given = std::bit_cast<Halves>(other.units);
    units = std::bit_cast<Units>(
        Halves{own[0] ^ ((own[0] ^ given[0]) & mask), own[1] ^ ((own[1] ^ given[1]) & mask)});
  }

  [[nodiscard]] std::uint64_t hash() const noexcept {
    return mix(static_cast<std::uint64_t>(units)) +
           static_cast<std::uint64_t>(static_cast<Bits>(units) >> 64U);
  }
  /// With no exponent, and no zeros at the end.
  [[nodiscard]] std::string text() const;
};

struct ParsedDecimal {
  Decimal value;
  char mark = 0;           // the point or the comma, if it has one
  bool may_group = false;  // that could as well separate thousands, as in 1,234
  bool rounded = false;
};

/// Throws std::invalid_argument with the cause.
ParsedDecimal parse_decimal(std::string_view text);

}  // namespace spb::apps::aggregate
