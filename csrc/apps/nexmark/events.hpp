// The events of an online auction. Their texts point into memory that the source keeps.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <variant>

#include "spbench/windows.hpp"

namespace spb::apps::nexmark {

using Id = std::uint64_t;
using Price = std::int64_t;

struct Bid {
  Id auction;
  Id bidder;
  Price price;
  std::string_view channel;
  std::string_view url;
  std::string_view extra;

  static auto fields(auto& each) {
    return std::tie(each.auction, each.bidder, each.price, each.channel, each.url, each.extra);
  }
};

struct Person {
  Id id;
  std::string_view name;
  std::string_view email;
  std::string_view card;
  std::string_view city;
  std::string_view state;
  std::string_view extra;

  static auto fields(auto& each) {
    return std::tie(each.id, each.name, each.email, each.card, each.city, each.state, each.extra);
  }
};

struct Auction {
  Id id;
  std::string_view item;
  std::string_view description;
  Price initial_bid;
  Price reserve;
  Time expires;
  Id seller;
  int category;
  std::string_view extra;

  static auto fields(auto& each) {
    return std::tie(each.id, each.item, each.description, each.initial_bid, each.reserve,
                    each.expires, each.seller, each.category, each.extra);
  }
};

struct Event {
  Time time;
  std::variant<Bid, Person, Auction> what;

  /// Returns null if the event is of another kind.
  template <class Kind>
  [[nodiscard]] const Kind* as() const noexcept {
    return std::get_if<Kind>(&what);
  }

  static constexpr const char* kColumns = "kind,time,f1,f2,f3,f4,f5,f6,f7,f8,f9";
  static constexpr bool kHasKinds = true;
  /// The first field of a line says which fields follow.
  template <class Self>
  static void for_each_field(Self& each, auto use) {
    std::string_view kind = std::string_view("BPA").substr(each.what.index(), 1);
    use(kind);
    if constexpr (!std::is_const_v<Self>) {
      if (kind == "P") each.what = Person{};
      if (kind == "A") each.what = Auction{};
      if (kind != "B" && each.what.index() == 0)
        throw std::invalid_argument("its kind is not P, A or B");
    }
    use(each.time);
    const auto use_all = [&](auto&... fields) { (use(fields), ...); };
    std::visit(
        [&](auto& rest) { std::apply(use_all, std::remove_cvref_t<decltype(rest)>::fields(rest)); },
        each.what);
  }
};

}  // namespace spb::apps::nexmark
