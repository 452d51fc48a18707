// Hashes for BatchSink::close.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

namespace spb {

/// Scrambles 64 bits one to one (the SplitMix64 function). For a digest that does not depend on
/// order, add up the mix of each item. XOR would let an item that came out twice cancel itself.
constexpr std::uint64_t mix(std::uint64_t value) noexcept {
  value += 0x9E3779B97F4A7C15ULL;
  value = (value ^ (value >> 30U)) * 0xBF58476D1CE4E5B9ULL;
  value = (value ^ (value >> 27U)) * 0x94D049BB133111EBULL;
  return value ^ (value >> 31U);
}

/// The XXH64 hash, with seed 0, of bytes given in pieces of any size. `xxhsum` prints the same
/// value. The algorithm is written out here so that an application needs no library to have a
/// digest.
class Digest {
 public:
  [[nodiscard]] static std::uint64_t of(std::span<const char> bytes) noexcept {
    Digest digest;
    digest.add(bytes);
    return digest.value();
  }

  void add(std::span<const char> bytes) noexcept {
    if (bytes.empty()) return;
    const std::size_t held = length_ % kStripe;
    length_ += bytes.size();
    if (held != 0) {
      const std::size_t taken = std::min(kStripe - held, bytes.size());
      std::memcpy(tail_.data() + held, bytes.data(), taken);
      if (held + taken < kStripe) return;
      absorb(lanes_, tail_.data());
      bytes = bytes.subspan(taken);
    }
    Lanes lanes = lanes_;  // The bytes cannot alias a local copy.
    for (; bytes.size() >= kStripe; bytes = bytes.subspan(kStripe)) absorb(lanes, bytes.data());
    lanes_ = lanes;
    std::ranges::copy(bytes, tail_.begin());
  }

  [[nodiscard]] std::uint64_t value() const noexcept {
    std::uint64_t hash = kP5;
    if (length_ >= kStripe) {
      hash = std::rotl(lanes_[0], 1) + std::rotl(lanes_[1], 7) + std::rotl(lanes_[2], 12) +
             std::rotl(lanes_[3], 18);
      for (const std::uint64_t lane : lanes_) hash = ((hash ^ round(0, lane)) * kP1) + kP4;
    }
    hash += length_;
    const std::size_t held = length_ % kStripe;
    std::size_t at = 0;
    for (; at + 8 <= held; at += 8) {
      hash = (std::rotl(hash ^ round(0, load<std::uint64_t>(&tail_[at])), 27) * kP1) + kP4;
    }
    for (; at + 4 <= held; at += 4) {
      hash = (std::rotl(hash ^ (load<std::uint32_t>(&tail_[at]) * kP1), 23) * kP2) + kP3;
    }
    for (; at < held; ++at)
      hash = std::rotl(hash ^ (load<std::uint8_t>(&tail_[at]) * kP5), 11) * kP1;
    hash = (hash ^ (hash >> 33U)) * kP2;
    hash = (hash ^ (hash >> 29U)) * kP3;
    return hash ^ (hash >> 32U);
  }

 private:
  static_assert(std::endian::native == std::endian::little);
  using Lanes = std::array<std::uint64_t, 4>;
  static constexpr std::size_t kStripe = sizeof(Lanes);
  static constexpr std::uint64_t kP1 = 0x9E3779B185EBCA87ULL;
  static constexpr std::uint64_t kP2 = 0xC2B2AE3D27D4EB4FULL;
  static constexpr std::uint64_t kP3 = 0x165667B19E3779F9ULL;
  static constexpr std::uint64_t kP4 = 0x85EBCA77C2B2AE63ULL;
  static constexpr std::uint64_t kP5 = 0x27D4EB2F165667C5ULL;

  template <class T>
  static std::uint64_t load(const char* bytes) noexcept {
    T word;
    std::memcpy(&word, bytes, sizeof word);
    return word;
  }
  static std::uint64_t round(std::uint64_t lane, std::uint64_t word) noexcept {
    return std::rotl(lane + (word * kP2), 31) * kP1;
  }
  static void absorb(Lanes& lanes, const char* stripe) noexcept {
    for (std::size_t i = 0; i < lanes.size(); ++i) {
      lanes[i] = round(lanes[i], load<std::uint64_t>(stripe + (8 * i)));
    }
  }

  Lanes lanes_{kP1 + kP2, kP2, 0, 0 - kP1};
  std::array<char, kStripe> tail_{};
  std::uint64_t length_ = 0;
};

}  // namespace spb
