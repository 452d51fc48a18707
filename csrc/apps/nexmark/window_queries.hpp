// The queries that are one aggregation over windows, and so also run under the window patterns.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "apps/nexmark/events.hpp"
#include "spbench/query.hpp"
#include "spbench/top.hpp"

namespace spb::apps::nexmark {

inline constexpr Time kWindowMs = 10'000;
inline constexpr Time kSlideMs = 2000;

struct Offer {
  Id auction;
  Id bidder;
  Price price;
};

/// Returns the function for flat_map() that gives `function` of each bid.
template <class Function>
auto of_each_bid(Function function) {
  return [function](const Event& event, const auto& emit) {
    if (const Bid* bid = event.as<Bid>()) emit(std::invoke(function, *bid));
  };
}
inline Offer offer_of(const Bid& bid) {
  return {.auction = bid.auction, .bidder = bid.bidder, .price = bid.price};
}
inline void write_offer(Lines& line, const Offer& offer) {
  line(offer.auction, offer.bidder, offer.price);
}

namespace windowed {

using Source = std::unique_ptr<RecordSource<Event>>;

inline Windows windows_of(const Setup& setup, Time slide) {
  return {
      .window = kWindowMs, .slide = slide, .lateness = Windows::of_records(setup.params).lateness};
}

inline std::unique_ptr<Query> hot_items(const Setup& setup, Source events) {
  using Counts = std::unordered_map<Id, std::uint64_t>;
  return from(setup, std::move(events))
      .flat_map<Id>(of_each_bid(&Bid::auction))
      .window(windows_of(setup, kSlideMs))
      .fold(Counts{}, [](Counts& counts, Id auction) { ++counts[auction]; })
      .combine([](Counts& counts, const Counts& more) {
        for (const auto& [auction, bids] : more) counts[auction] += bids;
      })
      .write("auction,bids", [](Lines& line, const Counts& counts) {
        Top<std::uint64_t, Id> top;
        for (const auto& [auction, bids] : counts) top.add(bids, auction);
        for (const auto& [bids, auction] : top.entries()) line(auction, bids);
      });
}

inline std::unique_ptr<Query> highest_bid(const Setup& setup, Source events) {
  using Highest = Top<Price, Offer>;
  return from(setup, std::move(events))
      .flat_map<Offer>(of_each_bid(offer_of))
      .window(windows_of(setup, kWindowMs))
      .fold(Highest(), [](Highest& top, const Offer& offer) { top.add(offer.price, offer); })
      .combine([](Highest& top, const Highest& more) { top.add(more); })
      .write("auction,bidder,price", [](Lines& line, const Highest& top) {
        for (const auto& each : top.entries()) write_offer(line, each.second);
      });
}

inline std::unique_ptr<Query> new_users(const Setup& setup, Source events) {
  struct Seen {
    std::vector<std::string> names;  // There is one for each time that the person registered.
    bool sells = false;
  };
  using Sighting = std::pair<Id, Seen>;
  const auto add = [](Seen& seen, const Seen& more) {
    seen.names.insert(seen.names.end(), more.names.begin(), more.names.end());
    seen.sells = seen.sells || more.sells;
  };
  return from(setup, std::move(events))
      .flat_map<Sighting>([](const Event& event, const auto& emit) {
        if (const auto* person = event.as<Person>())
          emit({person->id, {.names = {std::string(person->name)}}});
        if (const auto* auction = event.as<Auction>())
          emit({auction->seller, {.names = {}, .sells = true}});
      })
      .key_by(&Sighting::first, &Sighting::second)
      .window(windows_of(setup, kWindowMs))
      .fold(Seen{}, add)
      .combine(add)
      .write("person,name", [](Lines& line, Id person, const Seen& seen) {
        if (!seen.sells) return;
        for (const std::string& name : seen.names) line(person, name);
      });
}

}  // namespace windowed
}  // namespace spb::apps::nexmark
