// Operators that treat each item on its own.
#pragma once

#include <memory>
#include <string>
#include <utility>

#include "apps/common/items.hpp"
#include "spbench/application.hpp"

namespace spb::apps {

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

}  // namespace spb::apps
