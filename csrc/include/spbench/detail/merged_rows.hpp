// One share of the merge of several sorted buffers. The buffers are only read, so all shares can be
// merged at once.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "spbench/detail/rows.hpp"

namespace spb::detail {

/// Calls `use` with each row of the share, in order, and with the length of its window. The shares
/// are cut at evenly spaced rows of the largest buffer.
template <class Key, class Value, class Use>
void for_each_merged(const SortedShare& share, Use use) {
  using Each = Row<Key, Value>;
  using Range = std::span<const Each>;
  const auto before = [](const Each& one, const Each& other) {
    return Rows<Key, Value>::before(one, other);
  };
  const RowBuffer* largest = *std::ranges::max_element(
      share.buffers, {}, [](const RowBuffer* each) { return each->headers().size(); });
  const Range cuts = Rows<Key, Value>::of(*largest);
  if (cuts.empty()) return;
  const auto start_of_share = [&](Range rows, std::size_t index) {
    if (index == 0 || index == share.count) return index == 0 ? rows.begin() : rows.end();
    return std::lower_bound(rows.begin(), rows.end(), cuts[index * cuts.size() / share.count],
                            before);
  };

  std::vector<Range> heap;
  for (const RowBuffer* buffer : share.buffers) {
    const Range rows = Rows<Key, Value>::of(*buffer);
    const Range own(start_of_share(rows, share.index), start_of_share(rows, share.index + 1));
    if (!own.empty()) heap.push_back(own);
  }
  const auto sooner = [&](Range one, Range other) { return before(one.front(), other.front()); };
  std::ranges::sort(heap, sooner);
  while (!heap.empty()) {
    use(heap.front().front(), largest->length);
    heap.front() = heap.front().subspan(1);
    if (heap.front().empty()) {
      heap.front() = heap.back();
      heap.pop_back();
    }
    for (std::size_t at = 0, child = 1; child < heap.size(); at = child, child = (2 * at) + 1) {
      if (child + 1 < heap.size() && sooner(heap[child + 1], heap[child])) ++child;
      if (!sooner(heap[child], heap[at])) break;
      std::swap(heap[at], heap[child]);
    }
  }
}

}  // namespace spb::detail
