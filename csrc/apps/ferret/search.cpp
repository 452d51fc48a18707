#include "apps/ferret/search.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <tuple>
#include <utility>

#include "apps/ferret/emd.hpp"

namespace spb::apps::ferret {
namespace {

void keep_nearest(std::vector<Result>& results, std::size_t count,
                  std::optional<std::uint32_t> preferred = {}) {
  const auto end = results.begin() + static_cast<std::ptrdiff_t>(std::min(count, results.size()));
  std::ranges::partial_sort(results, end, {}, [preferred](const Result& each) {
    return std::tuple(each.distance, each.photo != preferred, each.photo);
  });
  results.erase(end, results.end());
}

void make_distinct(std::vector<std::uint32_t>& photos) {
  std::ranges::sort(photos);
  photos.erase(std::ranges::unique(photos).begin(), photos.end());
}

}  // namespace

Search::Search(std::span<const Signature> corpus, std::size_t top_k,
               const std::optional<Lsh::Shape>& shape)
    : corpus_(corpus), top_k_(top_k) {
  if (!shape) return;
  std::vector<Features> points;
  for (std::uint32_t photo = 0; photo < corpus.size(); ++photo) {
    for (const Part& part : corpus[photo]) {
      points.push_back(part.features);
      owners_.push_back(photo);
    }
  }
  lsh_.emplace(std::move(points), *shape);
}

void Search::find_candidates(const Signature& query, std::vector<std::uint32_t>& photos) const {
  if (!lsh_) {
    photos.resize(corpus_.size());
    std::iota(photos.begin(), photos.end(), 0);
    return;
  }
  photos.clear();
  for (const Part& part : query) {
    for (const std::uint32_t point : lsh_->nearest(part.features, 2 * top_k_)) {
      photos.push_back(owners_[point]);
    }
  }
  make_distinct(photos);
  if (photos.size() < std::min(top_k_, corpus_.size())) scan(query, photos);
}

/// Adds the 2 * top_k photos whose nearest region is nearest. This is for a query that is unlike
/// the corpus, and so finds its buckets empty.
void Search::scan(const Signature& query, std::vector<std::uint32_t>& photos) const {
  std::vector<Result> nearest;
  for (std::uint32_t photo = 0; photo < corpus_.size(); ++photo) {
    float least = std::numeric_limits<float>::max();
    for (const Part& theirs : corpus_[photo]) {
      for (const Part& ours : query) {
        least = std::min(least, squared_distance(ours.features, theirs.features));
      }
    }
    nearest.push_back({.distance = least, .photo = photo});
  }
  keep_nearest(nearest, 2 * top_k_);
  for (const Result& each : nearest) photos.push_back(each.photo);
  make_distinct(photos);
}

void Search::rank(const Signature& query, std::span<const std::uint32_t> photos,
                  std::optional<std::uint32_t> preferred, std::vector<Result>& results) const {
  results.clear();
  for (const std::uint32_t photo : photos) {
    results.push_back({.distance = earth_movers_distance(query, corpus_[photo]), .photo = photo});
  }
  keep_nearest(results, top_k_, preferred);
}

}  // namespace spb::apps::ferret
