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
class Rows : public RowBuffer {
 public:
  using List = std::vector<Row<Key, Value>>;

  static List& of(RowBuffer& buffer) noexcept { return static_cast<Rows&>(buffer).rows_; }
  static const List& of(const RowBuffer& buffer) noexcept {
    return static_cast<const Rows&>(buffer).rows_;
  }

  [[nodiscard]] RowHeaders heads() const noexcept final {
    return {rows_.data(), sizeof(Row<Key, Value>), rows_.size()};
  }
  void clear(std::size_t spare) noexcept final {
    if (rows_.capacity() > spare) rows_ = List();
    rows_.clear();
  }
  void absorb(RowBuffer& other) final {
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
  /// This sort shares its code between all kinds of rows, because a sort for each kind would be a
  /// quarter of a query's compile time. The built-in engines sort only ResultRows.
  void sort() override {
    std::vector<RowHeader*> order = addresses<RowHeader>();
    bool (*const compare)(const RowHeader*, const RowHeader*) = [](const RowHeader* one,
                                                                   const RowHeader* other) {
      return before(static_cast<const Row<Key, Value>&>(*one),
                    static_cast<const Row<Key, Value>&>(*other));
    };
    std::ranges::stable_sort(order, compare);
    reorder(order);
  }

  static bool before(const Row<Key, Value>& one, const Row<Key, Value>& other) {
    if (one.item != other.item) return one.item < other.item;
    return one.at != other.at ? one.at < other.at : one.key < other.key;
  }

 protected:
  // Rows may be large, so a sort orders their addresses, and then moves each row only once.
  template <class T>
  std::vector<T*> addresses() {
    std::vector<T*> all(rows_.size());
    std::ranges::transform(rows_, all.begin(), [](auto& row) { return &row; });
    return all;
  }
  void reorder(const auto& order) {
    List sorted;
    sorted.reserve(rows_.size());
    for (auto* row : order) sorted.push_back(std::move(static_cast<Row<Key, Value>&>(*row)));
    rows_ = std::move(sorted);
  }

 private:
  List rows_;
};

/// The results of a query's windows. Engines sort these while the clock runs, so they have a fast
/// sort of their own.
template <class Key, class Value>
class ResultRows final : public Rows<Key, Value> {
 public:
  void sort() override {
    auto& rows = this->of(*this);
    const auto less = [](const Row<Key, Value>& one, const Row<Key, Value>& other) {
      return Rows<Key, Value>::before(one, other);
    };
    // The boundaries of the stretches of rows that are in order already.
    std::vector<std::ptrdiff_t> runs{0};
    for (auto at = rows.begin(); at != rows.end() && runs.size() <= kMaxRuns;) {
      at = std::is_sorted_until(at, rows.end(), less);
      runs.push_back(at - rows.begin());
    }
    if (runs.size() <= kMaxRuns) {
      for (std::size_t step = 1, last = runs.size() - 1; step < last; step *= 2) {
        for (std::size_t run = 0; run + step < last; run += 2 * step) {
          std::inplace_merge(rows.begin() + runs[run], rows.begin() + runs[run + step],
                             rows.begin() + runs[std::min(run + (2 * step), last)], less);
        }
      }
      return;
    }
    auto order = this->template addresses<Row<Key, Value>>();
    std::stable_sort(order.begin(), order.end(),
                     [&](const auto* one, const auto* other) { return less(*one, *other); });
    this->reorder(order);
  }

 protected:
  void merge(RowBuffer& other) override {
    auto& own = this->of(*this);
    auto& more = this->of(other);
    if (own.empty() || more.empty()) {
      this->absorb(other);
      return;
    }
    typename Rows<Key, Value>::List all;
    all.reserve(own.size() + more.size());
    auto* first = own.data();
    auto* second = more.data();
    while (first != own.data() + own.size() && second != more.data() + more.size()) {
      const bool takes_second = this->before(*second, *first);
      all.push_back(std::move(*(takes_second ? second : first)));
      second += takes_second ? 1 : 0;
      first += takes_second ? 0 : 1;
    }
    std::move(first, own.data() + own.size(), std::back_inserter(all));
    std::move(second, more.data() + more.size(), std::back_inserter(all));
    own = std::move(all);
    more.clear();
  }

 private:
  static constexpr std::size_t kMaxRuns = 130;
};

}  // namespace spb::detail
