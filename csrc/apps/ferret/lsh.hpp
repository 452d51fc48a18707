// Multi-probe locality-sensitive hashing (Lv, Josephson, Wang, Charikar and Li, 2007).
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "apps/ferret/signature.hpp"

namespace spb::apps::ferret {

/// How many projections make the key of one table.
inline constexpr std::size_t kHashes = 10;
/// For each projection, which slot to look in: the query's own (0), or one beside it (-1, 1).
using Perturbation = std::array<std::int8_t, kHashes>;

/// The `count` buckets that most likely hold a point near the query, best first. `offsets` are
/// where the query lies within each of its slots, from 0 to 1. A bucket's score is the sum of the
/// squared distances to the borders that it lies beyond.
std::vector<Perturbation> probing_sequence(const std::array<float, kHashes>& offsets,
                                           std::size_t count);

class Lsh {
 public:
  struct Shape {
    std::size_t tables;
    std::size_t probes;  // The number of buckets to probe in each table.
    float slot_width;
  };

  /// The projections are the same in every run.
  Lsh(std::vector<Features> points, const Shape& shape);

  /// The indexes of the `count` points nearest to `query` among those in the probed buckets.
  [[nodiscard]] std::vector<std::uint32_t> nearest(const Features& query, std::size_t count) const;

 private:
  struct Table {
    // Each direction is already divided by the slot width.
    std::array<Features, kHashes> directions{};
    std::array<float, kHashes> shifts{};
    std::unordered_map<std::uint64_t, std::vector<std::uint32_t>> buckets;

    /// Returns the key of the point's bucket.
    std::uint64_t locate(const Features& point, std::array<float, kHashes>& offsets) const;
  };

  std::vector<Features> points_;
  std::size_t probes_;
  std::vector<Table> tables_;
};

}  // namespace spb::apps::ferret
