// Finding the photos of a corpus that are most like a query.
#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "apps/ferret/lsh.hpp"
#include "apps/ferret/signature.hpp"

namespace spb::apps::ferret {

struct Result {
  float distance;
  std::uint32_t photo;
};

/// Several threads may use one Search at once.
class Search {
 public:
  /// Without a `shape` there is no hashing, and every photo is a candidate.
  Search(std::span<const Signature> corpus, std::size_t top_k,
         const std::optional<Lsh::Shape>& shape);

  /// Finds the photos that have one of the 2 * top_k regions nearest to any region of the query.
  /// There are never fewer than top_k of them, unless the corpus is smaller.
  void find_candidates(const Signature& query, std::vector<std::uint32_t>& photos) const;
  /// Keeps the top_k photos that are nearest by earth mover's distance, nearest first. Among equal
  /// distances `preferred` comes first, and the rest keep the corpus's order.
  void rank(const Signature& query, std::span<const std::uint32_t> photos,
            std::optional<std::uint32_t> preferred, std::vector<Result>& results) const;

 private:
  void scan(const Signature& query, std::vector<std::uint32_t>& photos) const;

  std::span<const Signature> corpus_;
  std::size_t top_k_;
  std::vector<std::uint32_t> owners_;  // The photo that each point in `lsh_` belongs to.
  std::optional<Lsh> lsh_;
};

}  // namespace spb::apps::ferret
