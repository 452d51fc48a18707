// Nine of NEXMark's queries over the events of an online auction, as pipelines of transforms.
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <utility>

#include "apps/nexmark/generator.hpp"
#include "apps/nexmark/window_queries.hpp"
#include "spbench/pipeline.hpp"

namespace spb::apps::nexmark {
namespace {

using Events = Values<Event>;
constexpr const char* kOfferColumns = "auction,bidder,price";

std::unique_ptr<Query> pass_through(const Events& events) {
  // A result that needs no watermark is written while its record is still in memory.
  using Whole = std::pair<Offer, std::string_view>;
  return events
      .flat_map<Whole>(of_each_bid([](const Bid& bid) { return Whole(offer_of(bid), bid.extra); }))
      .write("auction,bidder,price,extra", [](Lines& line, const Whole& bid) {
        line(bid.first.auction, bid.first.bidder, bid.first.price, bid.second);
      });
}

std::unique_ptr<Query> currency_conversion(const Events& events) {
  const auto in_euros = [](const Bid& bid) {
    const Price rest = floor_mod(bid.price, 1000);  // Splitting the price avoids an overflow.
    const Price price = (((bid.price - rest) / 1000) * 908) + (rest * 908 / 1000);
    return Offer{.auction = bid.auction, .bidder = bid.bidder, .price = price};
  };
  return events.flat_map<Offer>(of_each_bid(in_euros))
      .write(kOfferColumns, [](Lines& line, const Offer& bid) { write_offer(line, bid); });
}

std::unique_ptr<Query> selection(const Events& events) {
  return events
      .flat_map<Offer>([](const Event& event, const auto& emit) {
        const Bid* bid = event.as<Bid>();
        if (bid != nullptr && bid->auction % 123 == 0) emit(offer_of(*bid));
      })
      .write("auction,price", [](Lines& line, const Offer& bid) { line(bid.auction, bid.price); });
}

using Sale = std::pair<Id, Id>;  // These are the seller and the auction.

std::unique_ptr<Query> local_items(const Events& events) {
  struct Local {
    Id id;
    Word name;
    Word city;
    Word state;
  };
  const auto people = events.flat_map<Local>([](const Event& event, const auto& emit) {
    const auto* who = event.as<Person>();
    if (who != nullptr && (who->state == "OR" || who->state == "ID" || who->state == "CA"))
      emit({.id = who->id,
            .name = Word(who->name),
            .city = Word(who->city),
            .state = Word(who->state)});
  });
  const auto sales = events.flat_map<Sale>([](const Event& event, const auto& emit) {
    const auto* auction = event.as<Auction>();
    if (auction != nullptr && auction->category == 10) emit({auction->seller, auction->id});
  });
  return people.group_by(&Local::id)
      .join(sales.group_by(&Sale::first, &Sale::second),
            [](Id /*seller*/, const Local& who, Id auction) { return std::pair(who, auction); })
      .write("name,city,state,auction", [](Lines& line, const std::pair<Local, Id>& each) {
        line(each.first.name, each.first.city, each.first.state, each.second);
      });
}

void count_one(std::uint64_t& count, Id /*id*/) { ++count; }

std::unique_ptr<Query> hot_items(const Events& events) {
  using Count = std::pair<Id, std::uint64_t>;
  return events.flat_map<Id>(of_each_bid(&Bid::auction))
      .group_by(std::identity())
      .window({.window = kWindowMs, .slide = kSlideMs})
      .aggregate(
          std::uint64_t{0}, [](std::uint64_t& count, Id id) { count_one(count, id); },
          [](std::uint64_t& count, std::uint64_t more) { count += more; })
      .same_windows()
      .top(1, &Count::second)
      .write("auction,bids", [](Lines& line, const Count& each) { line(each.first, each.second); });
}

std::unique_ptr<Query> highest_bid(const Events& events) {
  return events.flat_map<Offer>(of_each_bid(offer_of))
      .window({.window = kWindowMs})
      .top(1, &Offer::price)
      .write(kOfferColumns, &write_offer);
}

std::unique_ptr<Query> new_users(const Events& events) {
  using Named = std::pair<Id, std::string>;
  const auto people = events.flat_map<Named>([](const Event& event, const auto& emit) {
    if (const auto* person = event.as<Person>()) emit(Named(person->id, person->name));
  });
  const auto sales = events.flat_map<Sale>([](const Event& event, const auto& emit) {
    if (const auto* auction = event.as<Auction>()) emit({auction->seller, auction->id});
  });
  const Windows windows{.window = kWindowMs};
  return people.group_by(&Named::first, &Named::second)
      .window(windows)
      .cogroup<Named>(sales.group_by(&Sale::first, &Sale::second).window(windows),
                      [](Id id, std::span<const std::string> names, std::span<const Id> auctions,
                         const auto& emit) {
                        if (auctions.empty()) return;
                        for (const std::string& name : names) emit({id, name});
                      })
      .write("person,name", [](Lines& line, const Named& each) { line(each.first, each.second); });
}

/// A bid on an auction, or the auction's opening.
struct Move {
  Id auction;
  Id bidder;
  std::int64_t amount;  // This is the price of a bid, or the expiry of an opening.
  bool opens;
};

/// A bid of the opening's own millisecond may come first, so bids are kept for that long.
struct Bidding {
  struct Best {
    Price price;
    Time time;
    Id bidder;
  };

  Time opened = 0;
  std::optional<Time> expires;
  std::optional<Best> best;

  void add(const Best& bid) {
    if (!best ||
        std::tie(best->price, bid.time, bid.bidder) < std::tie(bid.price, best->time, best->bidder))
      best = bid;
  }
};
using BiddingContext = KeyContext<Bidding, Offer>;

void on_move(const Move& move, BiddingContext& context) {
  const bool is_new = !context.state;
  Bidding& bidding = is_new ? context.state.emplace() : *context.state;
  if (!move.opens) {
    bidding.add({.price = move.amount, .time = context.now(), .bidder = move.bidder});
  } else if (!bidding.expires && move.amount >= context.now() && move.amount < kMaxTime - 1) {
    bidding.opened = context.now();
    bidding.expires = move.amount;
    context.set_timer(move.amount + 1);
  }
  if (is_new && !bidding.expires) context.set_timer(context.now() + 1);
}

void on_timer(Id auction, BiddingContext& context) {
  if (!context.state) return;
  const auto& [opened, expires, best] = *context.state;
  if (expires && context.now() <= *expires) return;
  if (expires && best)
    context.emit(opened, *expires + 1,
                 {.auction = auction, .bidder = best->bidder, .price = best->price});
  context.state.reset();
}

std::unique_ptr<Query> winning_bids(const Events& events) {
  return events
      .flat_map<Move>([](const Event& event, const auto& emit) {
        if (const auto* bid = event.as<Bid>())
          emit({.auction = bid->auction,
                .bidder = bid->bidder,
                .amount = bid->price,
                .opens = false});
        if (const auto* auction = event.as<Auction>())
          emit({.auction = auction->id, .bidder = 0, .amount = auction->expires, .opens = true});
      })
      .group_by(&Move::auction)
      .with_state<Bidding, Offer>(
          [](Id /*auction*/, const Move& move, BiddingContext& context) { on_move(move, context); },
          [](Id auction, BiddingContext& context) { on_timer(auction, context); })
      .write(kOfferColumns,
             [](Lines& line, const Spanning<Offer>& won) { write_offer(line, won.value); });
}

std::unique_ptr<Query> user_sessions(const Events& events) {
  return events.flat_map<Id>(of_each_bid(&Bid::bidder))
      .group_by(std::identity())
      .sessions(kWindowMs, std::uint64_t{0},
                [](std::uint64_t& count, Id id) { count_one(count, id); })
      .write("bidder,bids", [](Lines& line, const auto& session) {
        line(session.value.first, session.value.second);
      });
}

std::unique_ptr<Query> make_query(const Setup& setup) {
  const std::string& number = setup.params.text("query");
  auto events = std::make_unique<Generator>(setup);
  if (!setup.prefers_pipeline) {
    if (number == "5") return windowed::hot_items(setup, std::move(events));
    if (number == "7") return windowed::highest_bid(setup, std::move(events));
    if (number == "8") return windowed::new_users(setup, std::move(events));
  }
  const std::map<std::string, std::unique_ptr<Query> (*)(const Events&)> pipelines{
      {"0", pass_through}, {"1", currency_conversion}, {"2", selection},
      {"3", local_items},  {"5", hot_items},           {"7", highest_bid},
      {"8", new_users},    {"9", winning_bids},        {"11", user_sessions}};
  return pipelines.at(number)(pipeline<Event>(setup, std::move(events)));
}

}  // namespace
}  // namespace spb::apps::nexmark

SPB_APPLICATION(setup) { return spb::apps::nexmark::make_query(setup); }
