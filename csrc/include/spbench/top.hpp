// The values with the highest scores, as the result of a window.
#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

#include "spbench/errors.hpp"

namespace spb {

/// Keeps every value that fewer than `places` others beat, as SQL's RANK does. Ties may therefore
/// make more than `places` values, and the order in which values are added makes no difference.
template <class Score, class Value>
class Top {
 public:
  using Entry = std::pair<Score, Value>;

  explicit Top(std::size_t places = 1) : places_(places) {
    if (places == 0) throw InputError("a top-N needs at least one place");
  }

  void add(const Score& score, const Value& value) {
    if (entries_.size() >= places_ && score < entries_.back().first) [[likely]] {
      return;
    }
    const auto is_above = [](const Score& one, const Entry& other) { return other.first < one; };
    // NOLINTNEXTLINE(modernize-use-ranges): a score has only <
    entries_.emplace(std::upper_bound(entries_.begin(), entries_.end(), score, is_above), score,
                     value);
    while (entries_.size() > places_ && entries_.back().first < entries_[places_ - 1].first)
      entries_.pop_back();
  }
  void add(const Top& more) {
    for (const auto& [score, value] : more.entries_) add(score, value);
  }

  /// The highest score comes first.
  [[nodiscard]] const std::vector<Entry>& entries() const noexcept { return entries_; }

 private:
  std::size_t places_;
  std::vector<Entry> entries_;
};

}  // namespace spb
