// The keys whose oldest open window has one end.
#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

namespace spb::detail {

/// A key of sliding windows is due again a slide later. Keys that are closed in order are therefore
/// listed in order, and only those that are new since the last slide need sorting.
struct DueKeys {
  std::vector<std::uint32_t> in_order;
  std::vector<std::uint32_t> others;

  /// Returns all of the entries. With `sorts`, they are in the order of their keys in `table`.
  template <class Table>
  std::vector<std::uint32_t> take(Table& table, bool sorts) {
    if (others.empty()) return std::move(in_order);
    if (!sorts) {
      others.insert(others.end(), in_order.begin(), in_order.end());
      return std::move(others);
    }
    // The keys are copied, because sorting them in the table would miss the cache at every step.
    std::vector<std::pair<decltype(Table::Entry::key), std::uint32_t>> fresh;
    fresh.reserve(others.size());
    for (const std::uint32_t entry : others) fresh.emplace_back(table[entry].key, entry);
    std::sort(fresh.begin(), fresh.end(),  // NOLINT(modernize-use-ranges): a key has only <
              [](const auto& one, const auto& other) { return one.first < other.first; });
    others.clear();
    others.reserve(fresh.size() + in_order.size());
    std::size_t place = 0;
    for (const auto& [key, entry] : fresh) {
      for (; place < in_order.size() && table[in_order[place]].key < key; ++place) {
        if (place + kAhead < in_order.size()) __builtin_prefetch(&table[in_order[place + kAhead]]);
        others.push_back(in_order[place]);
      }
      others.push_back(entry);
    }
    others.insert(others.end(), in_order.begin() + static_cast<std::ptrdiff_t>(place),
                  in_order.end());
    return std::move(others);
  }

  static constexpr std::size_t kAhead = 16;  // Entries are prefetched this far ahead.
};

}  // namespace spb::detail
