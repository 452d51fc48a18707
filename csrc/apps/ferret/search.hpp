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

/// Safe from several threads at once.
class Search {
 public:
  /// Without a `shape` there is no hashing, and every photo is a candidate.
  Search(std::span<const Signature> corpus, std::size_t top_k,
         const std::optional<Lsh::Shape>& shape);

  /// The photos that have one of the 2K regions nearest to any region of the query. They are never
  /// fewer than K, unless the corpus is.
  void find_candidates(const Signature& query, std::vector<std::uint32_t>& photos) const;
  /// The K nearest by earth mover's distance, nearest first. Among equals, `favourite` leads, and
  /// the corpus's order holds.
  void rank(const Signature& query, std::span<const std::uint32_t> photos,
            std::optional<std::uint32_t> preferred, std::vector<Result>& results) const;

 private:
  void scan(const Signature& query, std::vector<std::uint32_t>& photos) const;

  std::span<const Signature> corpus_;
  std::size_t top_k_;
  std::vector<std::uint32_t> owners_;  // the photo of each point in `lsh_`
  std::optional<Lsh> lsh_;
};

}  // namespace spb::apps::ferret
