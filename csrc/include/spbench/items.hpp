// For an application whose payload is a list of items, and whose operators take one at a time.
#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "spbench/application.hpp"

namespace spb {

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

/// A stateless operator over Items<Item>. `make` gives each replica its function of one item.
template <class Item, class Make>
OperatorSpec each_item_with(const std::string& name, const Make& make) {
  using Function = decltype(make());
  class EachItem final : public Operator {
   public:
    explicit EachItem(Function function) : function_(std::move(function)) {}
    void process(Batch& batch) override {
      for (Item& item : Items<Item>::of(batch)) function_(item);
    }

   private:
    Function function_;
  };
  return {.name = name, .make = [make] { return std::make_unique<EachItem>(make()); }};
}

/// The same, where each replica has a copy of `function`.
template <class Item, class Function>
OperatorSpec each_item(const std::string& name, const Function& function) {
  return each_item_with<Item>(name, [function] { return function; });
}

}  // namespace spb
