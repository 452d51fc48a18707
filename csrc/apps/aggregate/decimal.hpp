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

  /// The addition wraps around, so a sum is right whenever its final value fits.
  void operator+=(Decimal other) noexcept {
    units = static_cast<Units>(static_cast<Bits>(units) + static_cast<Bits>(other.units));
  }
  void lower_to(Decimal other) noexcept { take_if(other.units < units, other); }
  void raise_to(Decimal other) noexcept { take_if(units < other.units, other); }
  /// Takes the value of `other` if `takes` is true. There is no branch, because a new extreme among
  /// a few values cannot be predicted. The work is on 64-bit halves, which GCC keeps in registers.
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
  /// Formats the number with no exponent and no trailing zeros.
  [[nodiscard]] std::string text() const;
  /// Rounds half away from zero. Throws std::invalid_argument with the cause.
  static Decimal parse(std::string_view text);
};

}  // namespace spb::apps::aggregate
