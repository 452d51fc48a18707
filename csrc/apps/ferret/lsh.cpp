#include "apps/ferret/lsh.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>
#include <queue>
#include <tuple>
#include <utility>

#include "spbench/digest.hpp"

namespace spb::apps::ferret {
namespace {

/// A bucket's key is linear in its slots, so the key of a neighbouring bucket is one addition away.
constexpr std::uint64_t key_part(std::size_t hash, std::int64_t slot) noexcept {
  return mix(hash) * static_cast<std::uint64_t>(slot);
}

// This replaces <random>, whose distributions differ between standard libraries.
class Draws {
 public:
  double uniform() noexcept { return (static_cast<double>(mix(++count_) >> 11U) + 0.5) * 0x1p-53; }
  double normal() noexcept {
    const double radius = std::sqrt(-2 * std::log(uniform()));
    return radius * std::cos(2 * std::numbers::pi * uniform());
  }

 private:
  std::uint64_t count_ = 0;
};

}  // namespace

std::vector<Perturbation> probing_sequence(const std::array<float, kHashes>& offsets,
                                           std::size_t count) {
  // Each step is a score, a projection and a direction.
  std::array<std::tuple<float, std::size_t, std::int8_t>, 2 * kHashes> steps;
  for (std::size_t hash = 0; hash < kHashes; ++hash) {
    steps[2 * hash] = {offsets[hash] * offsets[hash], hash, -1};
    steps[(2 * hash) + 1] = {(1 - offsets[hash]) * (1 - offsets[hash]), hash, 1};
  }
  std::ranges::sort(steps);

  // Every set of steps comes from exactly one set with a lower score, either by adding the step
  // after its last or by replacing its last step with that one. A heap therefore yields the sets in
  // order.
  using Set = std::pair<float, std::uint32_t>;  // A set is its score, and a bit for each step.
  std::priority_queue<Set, std::vector<Set>, std::greater<>> sets;
  sets.emplace(std::get<0>(steps[0]), 1);
  std::vector<Perturbation> sequence(1);
  while (sequence.size() < count && !sets.empty()) {
    const auto [score, members] = sets.top();
    sets.pop();
    if (const std::size_t next = std::bit_width(members); next < steps.size()) {
      const float added = score + std::get<0>(steps[next]);
      sets.emplace(added, members | (1U << next));
      sets.emplace(added - std::get<0>(steps[next - 1]), members ^ (3U << (next - 1)));
    }
    Perturbation ways{};
    bool both_ways = false;
    for (std::uint32_t rest = members; rest != 0; rest &= rest - 1) {
      const auto& [ignored, hash, way] = steps[static_cast<std::size_t>(std::countr_zero(rest))];
      both_ways |= std::exchange(ways[hash], way) != 0;
    }
    if (!both_ways) sequence.push_back(ways);
  }
  return sequence;
}

std::uint64_t Lsh::Table::locate(const Features& point, std::array<float, kHashes>& offsets) const {
  std::uint64_t key = 0;
  for (std::size_t hash = 0; hash < kHashes; ++hash) {
    const float place =
        std::inner_product(point.begin(), point.end(), directions[hash].begin(), shifts[hash]);
    offsets[hash] = place - std::floor(place);
    key += key_part(hash, static_cast<std::int64_t>(std::floor(place)));
  }
  return key;
}

Lsh::Lsh(std::vector<Features> points, const Shape& shape)
    : points_(std::move(points)), probes_(shape.probes), tables_(shape.tables) {
  Draws draws;
  for (Table& table : tables_) {
    for (Features& direction : table.directions) {
      for (float& each : direction) each = static_cast<float>(draws.normal()) / shape.slot_width;
    }
    for (float& shift : table.shifts) shift = static_cast<float>(draws.uniform());
    std::array<float, kHashes> offsets{};
    for (std::uint32_t index = 0; index < points_.size(); ++index) {
      table.buckets[table.locate(points_[index], offsets)].push_back(index);
    }
  }
}

std::vector<std::uint32_t> Lsh::nearest(const Features& query, std::size_t count) const {
  std::vector<bool> seen(points_.size());
  std::vector<std::pair<float, std::uint32_t>> found;
  for (const Table& table : tables_) {
    std::array<float, kHashes> offsets{};
    const std::uint64_t home = table.locate(query, offsets);
    for (const Perturbation& ways : probing_sequence(offsets, probes_)) {
      std::uint64_t key = home;
      for (std::size_t hash = 0; hash < kHashes; ++hash) key += key_part(hash, ways[hash]);
      const auto bucket = table.buckets.find(key);
      if (bucket == table.buckets.end()) continue;
      for (const std::uint32_t index : bucket->second) {
        if (!seen[index]) found.emplace_back(squared_distance(query, points_[index]), index);
        seen[index] = true;
      }
    }
  }
  std::vector<std::uint32_t> indexes(std::min(count, found.size()));
  std::ranges::partial_sort(found, found.begin() + std::ssize(indexes));
  for (std::size_t rank = 0; rank < indexes.size(); ++rank) indexes[rank] = found[rank].second;
  return indexes;
}

}  // namespace spb::apps::ferret
