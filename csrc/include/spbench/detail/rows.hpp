// The typed implementation of RowBuffer, and the hash of a key.
#pragma once

#include <algorithm>
#include <bit>
#include <compare>
#include <concepts>
#include <cstdint>
#include <functional>
#include <iterator>
#include <string_view>
#include <utility>
#include <vector>

#include "spbench/digest.hpp"
#include "spbench/query_kernels.hpp"

namespace spb::detail {

/// The key of a query that has none.
struct NoKey {
  auto operator<=>(const NoKey&) const = default;
  [[nodiscard]] static std::uint64_t hash() noexcept { return 0; }
};

template <class T>
std::uint64_t hash_of(const T& value) {
  if constexpr (requires { value.hash(); }) {
    return value.hash();
  } else if constexpr (requires { value.has_value(); }) {
    return value ? hash_of(*value) : 0;
  } else if constexpr (std::integral<T>) {
    return mix(static_cast<std::uint64_t>(value));
  } else if constexpr (std::floating_point<T>) {
    // Adding 0 turns -0 into 0, so that the two hash alike.
    return mix(std::bit_cast<std::uint64_t>(static_cast<double>(value) + 0.0));
  } else if constexpr (std::convertible_to<T, std::string_view>) {
    return Digest::of(std::string_view(value));
  } else {
    return mix(std::hash<T>{}(value));
  }
}

template <class Key, class Value>
struct Row : RowHeader {
  template <class K, class V>
  Row(const RowHeader& header, K&& its_key, V&& its_value)
      : RowHeader(header), key(std::forward<K>(its_key)), value(std::forward<V>(its_value)) {}

  [[no_unique_address]] Key key;
  [[no_unique_address]] Value value;
};

template <class Key, class Value>
class Rows final : public RowBuffer {
 public:
  using List = std::vector<Row<Key, Value>>;

  static List& of(RowBuffer& buffer) noexcept { return static_cast<Rows&>(buffer).rows_; }
  static const List& of(const RowBuffer& buffer) noexcept {
    return static_cast<const Rows&>(buffer).rows_;
  }

  [[nodiscard]] RowHeaders heads() const noexcept override {
    return {rows_.data(), sizeof(Row<Key, Value>), rows_.size()};
  }
  void clear(std::size_t spare) noexcept override {
    if (rows_.capacity() > spare) rows_ = List();
    rows_.clear();
  }
  void absorb(RowBuffer& other) override {
    List& more = of(other);
    if (more.empty()) return;
    length = other.length;
    if (rows_.empty()) {
      rows_.swap(more);
      return;
    }
    rows_.insert(rows_.end(), std::make_move_iterator(more.begin()),
                 std::make_move_iterator(more.end()));
    more.clear();
  }
  void sort() override {
    const auto before = [](const Row<Key, Value>& one, const Row<Key, Value>& other) {
      if (one.item != other.item) return one.item < other.item;
      return one.at != other.at ? one.at < other.at : one.key < other.key;
    };
    // The boundaries of the stretches of rows that are in order already.
    std::vector<std::ptrdiff_t> runs{0};
    for (auto at = rows_.begin(); at != rows_.end() && runs.size() <= kMaxRuns;) {
      at = std::is_sorted_until(at, rows_.end(), before);
      runs.push_back(at - rows_.begin());
    }
    if (runs.size() <= kMaxRuns) {
      for (std::size_t step = 1, last = runs.size() - 1; step < last; step *= 2) {
        for (std::size_t run = 0; run + step < last; run += 2 * step) {
          std::inplace_merge(rows_.begin() + runs[run], rows_.begin() + runs[run + step],
                             rows_.begin() + runs[std::min(run + (2 * step), last)], before);
        }
      }
      return;
    }
    // Rows may be large, so each is moved only once.
    std::vector<Row<Key, Value>*> order(rows_.size());
    std::ranges::transform(rows_, order.begin(), [](auto& row) { return &row; });
    std::stable_sort(order.begin(), order.end(),
                     [&](const auto* one, const auto* other) { return before(*one, *other); });
    List sorted;
    sorted.reserve(rows_.size());
    for (auto* row : order) sorted.push_back(std::move(*row));
    rows_ = std::move(sorted);
  }

 private:
  static constexpr std::size_t kMaxRuns = 130;

  List rows_;
};

}  // namespace spb::detail
