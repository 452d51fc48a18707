// The harness's time: whole nanoseconds since the run's first read.
#pragma once

#include <cstdint>
#include <limits>

namespace spb::detail {

using Nanos = std::int64_t;
// Sums of times need this, because 2^64 ns is only 584 item-years.
__extension__ using Wide = unsigned __int128;

inline constexpr Nanos kNever = std::numeric_limits<Nanos>::max();
/// This stands in place of a due time, for an item that has none.
inline constexpr Nanos kUnpaced = -1;
inline constexpr std::uint64_t kUnlimited = std::numeric_limits<std::uint64_t>::max();

/// Rounds a time that is not negative. A time past a century becomes kNever.
inline Nanos to_nanos(double seconds) noexcept {
  // NOLINTNEXTLINE(bugprone-incorrect-roundings): llround is a library call, on the hot path
  return seconds < 3.2e9 ? static_cast<Nanos>((seconds * 1e9) + 0.5) : kNever;
}
inline double to_seconds(Nanos time) noexcept { return static_cast<double>(time) * 1e-9; }

}  // namespace spb::detail
