// The table that gives each ad's campaign.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "spbench/digest.hpp"

namespace spb::apps::ysb {

/// A cuckoo hash table. An ad is in one of two cells, and a look-up reads both without a branch.
class Campaigns {
 public:
  struct Entry {
    std::uint64_t ad = 0;
    std::uint32_t campaign = kNone;
  };

  /// The ads must differ from each other.
  explicit Campaigns(std::span<const Entry> entries)
      : shift_(static_cast<unsigned>(std::countl_zero(2 * entries.size()))) {
    for (std::uint64_t attempt = 0; !try_to_fill(entries, attempt); ++attempt) {
    }
  }

  [[nodiscard]] std::optional<std::uint32_t> find(std::uint64_t ad) const noexcept {
    const auto campaign_in = [ad](const Entry& cell) {
      return cell.campaign | (0U - (cell.ad != ad ? 1U : 0U));
    };
    const std::uint32_t found =
        campaign_in(cells_[place_of(ad, 0)]) & campaign_in(cells_[place_of(ad, 1)]);
    return found != kNone ? std::optional(found) : std::nullopt;
  }

 private:
  static constexpr std::uint32_t kNone = ~std::uint32_t{0};
  static constexpr int kMostMoves = 200;

  [[nodiscard]] std::size_t place_of(std::uint64_t ad, std::size_t which) const noexcept {
    return (ad * factors_[which]) >> shift_;
  }

  bool try_to_fill(std::span<const Entry> entries, std::uint64_t attempt) {
    factors_ = {mix(2 * attempt) | 1U, mix((2 * attempt) + 1) | 1U};
    cells_.assign(std::size_t{1} << (64 - shift_), {});
    for (Entry entry : entries) {
      std::size_t place = place_of(entry.ad, 0);
      for (int moves = 0; entry.campaign != kNone; ++moves) {
        if (moves == kMostMoves) return false;
        std::swap(entry, cells_[place]);
        place = place_of(entry.ad, place == place_of(entry.ad, 0) ? 1 : 0);
      }
    }
    return true;
  }

  unsigned shift_;
  std::array<std::uint64_t, 2> factors_{};
  std::vector<Entry> cells_;
};

}  // namespace spb::apps::ysb
