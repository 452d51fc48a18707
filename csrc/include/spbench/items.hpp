// Helpers for an application whose payload is a list of items, and whose operators take one item at
// a time.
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

  /// Gives a source the item to fill that comes `offset` places after those that the batch holds.
  /// The item may hold an earlier item's data, so that its buffers can be reused.
  static Item& place(const Batch& batch, std::size_t offset) {
    std::vector<Item>& items = batch.payload<Items>().items_;
    const std::size_t index = batch.size() + offset;
    if (items.size() <= index) items.resize(index + 1);
    return items[index];
  }

 private:
  std::vector<Item> items_;  // The vector may be longer than the batch.
};

/// Makes a stateless operator over Items<Item>. `make` is called for each replica, and returns the
/// function that the replica applies to each item.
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

/// Makes a stateless operator whose replicas each apply their own copy of `function` to each item.
template <class Item, class Function>
OperatorSpec each_item(const std::string& name, const Function& function) {
  return each_item_with<Item>(name, [function] { return function; });
}

}  // namespace spb
