// Finds given bytes in a text, many at a time.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace spb::detail {

using Bytes16 [[gnu::vector_size(16)]] = char;

/// Returns a bit for each of 16 bytes, set where the byte is one of `kWanted`.
template <char... kWanted>
[[gnu::always_inline]] inline std::uint32_t mask_of(const char* bytes) noexcept {
  Bytes16 block;
  std::memcpy(&block, bytes, sizeof block);
  const auto found = ((block == kWanted) | ...);
#ifdef __SSE2__
  return static_cast<std::uint32_t>(__builtin_ia32_pmovmskb128(reinterpret_cast<Bytes16>(found)));
#else
  std::uint32_t mask = 0;
  for (unsigned i = 0; i < sizeof block; ++i) mask |= (found[i] != 0 ? 1U : 0U) << i;
  return mask;
#endif
}

/// Does the same for 64 bytes.
template <char... kWanted>
[[gnu::always_inline]] inline std::uint64_t wide_mask_of(const char* bytes) noexcept {
  std::uint64_t mask = 0;
#ifdef __AVX2__
  using Bytes32 [[gnu::vector_size(32)]] = char;
  for (unsigned at = 0; at < 64; at += 32) {
    Bytes32 block;
    std::memcpy(&block, bytes + at, sizeof block);
    const auto found = reinterpret_cast<Bytes32>(((block == kWanted) | ...));
    mask |= std::uint64_t{static_cast<std::uint32_t>(__builtin_ia32_pmovmskb256(found))} << at;
  }
#else
  for (unsigned at = 0; at < 64; at += 16)
    mask |= std::uint64_t{mask_of<kWanted...>(bytes + at)} << at;
#endif
  return mask;
}

template <char... kWanted>
bool has_any_of(std::string_view text) noexcept {
  constexpr std::size_t kStep = sizeof(Bytes16);
  std::uint32_t found = 0;
  if (text.size() < kStep) {
    for (const char each : text) found |= ((each == kWanted ? 1U : 0U) | ...);
    return found != 0;
  }
  for (std::size_t at = 0; at + kStep < text.size(); at += kStep)
    found |= mask_of<kWanted...>(&text[at]);
  return (found | mask_of<kWanted...>(&text[text.size() - kStep])) != 0;
}

}  // namespace spb::detail
