// A payload that is a list of items.
#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include "spbench/batch.hpp"

namespace spb::apps {

template <class Item>
class Items final : public Payload {
 public:
  static std::span<Item> of(const Batch& batch) {
    return {batch.payload<Items>().items_.data(), batch.size()};
  }

  /// For a source: the place of the item that comes `offset` after those that the batch holds.
  /// It may hold an earlier item's data, whose buffers are there to be used again.
  static Item& place(const Batch& batch, std::size_t offset) {
    std::vector<Item>& items = batch.payload<Items>().items_;
    const std::size_t index = batch.size() + offset;
    if (items.size() <= index) items.resize(index + 1);
    return items[index];
  }

 private:
  std::vector<Item> items_;  // may be longer than the batch
};

}  // namespace spb::apps
