// NEXMark's events. Any event follows from the seed and its number alone.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <numbers>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "apps/nexmark/events.hpp"
#include "spbench/digest.hpp"
#include "spbench/records.hpp"

namespace spb::apps::nexmark {

/// A sequence of random numbers.
class Draws {
 public:
  explicit Draws(std::uint64_t seed) : state_(mix(seed)) {}

  /// Returns a number from 0 up to `bound`, which must be below 2^32.
  std::uint64_t below(std::uint64_t bound) noexcept { return ((next() >> 32U) * bound) >> 32U; }
  Price price() noexcept {
    const double uniform = static_cast<double>(next() >> 11U) * 0x1p-53;
    return std::llround(100 * std::exp(uniform * (6 * std::numbers::ln10)));
  }

 private:
  std::uint64_t next() noexcept { return mix(state_ += 0x9E3779B97F4A7C15ULL); }

  std::uint64_t state_;
};

/// Texts are drawn from tables that are made before the clock starts.
class Generator final : public RecordSource<Event>,
                        RecordMaker<Event> {  // NOLINT(misc-multiple-inheritance)
 public:
  explicit Generator(const Setup& setup)
      : clock_(setup),
        salt_(mix(setup.seed)),
        lifetime_ms_(std::max<std::uint64_t>(
            static_cast<std::uint64_t>(clock_.on_time(2 * kEventsInALifetime)), 1)),
        length_(setup.input_items),
        unread_(length_) {
    Draws draws(~salt_);
    letters_.resize(kLetters);
    for (char& each : letters_) each = static_cast<char>('a' + draws.below(26));
    for (std::size_t i = 0; i < kContacts; ++i) {
      emails_.emplace_back(letters(draws, 7))
          .append("@")
          .append(letters(draws, 5))
          .append(".example");
      std::string& card = cards_.emplace_back();
      for (int group = 0; group < 4; ++group)
        card.append(group == 0 ? "" : " ").append(std::to_string(1000 + draws.below(9000)));
    }
    for (std::size_t i = 0; i < kLargeSites + kOtherChannels; ++i) {
      channels_.emplace_back(i < kLargeSites ? "site-" : "channel-").append(std::to_string(i));
      std::string& url = urls_.emplace_back("https://auction.example/");
      for (int folder = 0; folder < 3; ++folder) url.append(letters(draws, 5)).append("/");
      url.append("item.htm?query=1");
    }
  }

  ReadResult read(Batch& batch, std::size_t count) override {
    count = std::min<std::uint64_t>(count, unread_);
    Records<Event>::to_fill(batch).make_later(*this, next_, count);
    next_ += count;
    unread_ -= count;
    return {.items = count, .bytes = count * sizeof(Event), .end = unread_ == 0};
  }
  void rewind() override { unread_ = length_; }
  [[nodiscard]] std::optional<std::uint64_t> length() const override { return length_; }

 private:
  static constexpr std::uint64_t kEventsInARun = 50;  // One person, three auctions, and bids.
  static constexpr std::uint64_t kAuctionsInARun = 3;
  static constexpr std::uint64_t kEventsInALifetime = 1666;
  static constexpr Id kFirstId = 1000;
  static constexpr std::size_t kLetters = 1U << 16U;
  static constexpr std::size_t kContacts = 4096;
  static constexpr std::size_t kLargeSites = 4;
  static constexpr std::size_t kOtherChannels = 10'000;
  static constexpr std::array<std::string_view, 6> kStates{"AZ", "CA", "ID", "OR", "WA", "WY"};
  static constexpr std::array<std::string_view, 10> kCities{
      "Tucson", "Flagstaff", "Fresno", "San Diego", "Pocatello",
      "Eugene", "Salem",     "Tacoma", "Spokane",   "Laramie"};

  void make(std::uint64_t first, std::size_t count, std::vector<Event>& out) const override {
    out.insert(out.end(), count, blank_);
    for (Event& event : std::span(out).last(count)) fill(event, first++);
  }

  /// A bid is written in place, since copying an event whole would wait for each of its fields.
  void fill(Event& event, std::uint64_t number) const {
    Draws draws(salt_ + number);
    event.time = clock_.of(number);
    const std::uint64_t run = number / kEventsInARun;
    const std::uint64_t place = number % kEventsInARun;
    const std::uint64_t newest = (run * kAuctionsInARun) + std::min(place, kAuctionsInARun) - 1;
    if (place == 0) {
      event.what = person(run, draws);
    } else if (place <= kAuctionsInARun) {
      event.what = auction(newest, run, event.time, draws);
    } else {
      std::get<Bid>(event.what) = bid(newest, run, draws);
    }
  }

  Person person(std::uint64_t index, Draws& draws) const {
    Person made{.id = kFirstId + index,
                .name = letters(draws, 8 + draws.below(8)),
                .email = emails_[draws.below(kContacts)],
                .card = cards_[draws.below(kContacts)],
                .city = kCities[draws.below(kCities.size())],
                .state = kStates[draws.below(kStates.size())],
                .extra = {}};
    const std::size_t texts = made.name.size() + made.email.size() + made.card.size() +
                              made.city.size() + made.state.size();
    made.extra = padding(draws, 200 - 8 - texts);
    return made;
  }

  Auction auction(std::uint64_t newest, std::uint64_t last_person, Time time, Draws& draws) const {
    const Price initial = draws.price();
    Auction made{.id = kFirstId + newest,
                 .item = letters(draws, 3 + draws.below(18)),
                 .description = letters(draws, 3 + draws.below(98)),
                 .initial_bid = initial,
                 .reserve = initial + draws.price(),
                 .expires = time + 1 + static_cast<Time>(draws.below(lifetime_ms_)),
                 .seller = some_person(last_person, 0, draws),
                 .category = 10 + static_cast<int>(draws.below(5)),
                 .extra = {}};
    made.extra = padding(draws, 500 - 48 - made.item.size() - made.description.size());
    return made;
  }

  Bid bid(std::uint64_t newest_auction, std::uint64_t newest_person, Draws& draws) const {
    const bool is_hot = draws.below(2) == 0;
    const std::uint64_t any = around(newest_auction, 100, draws);
    const bool is_large = draws.below(2) == 0;
    const std::uint64_t channel =
        (is_large ? 0 : kLargeSites) + draws.below(is_large ? kLargeSites : kOtherChannels);
    return {.auction = kFirstId + (is_hot ? newest_auction / 100 * 100 : any),
            .bidder = some_person(newest_person, 1, draws),
            .price = draws.price(),
            .channel = channels_[channel],
            .url = urls_[channel],
            .extra = padding(draws, 100 - 32)};
  }

  /// Returns an index from `behind` before the newest one to 10 after it.
  static std::uint64_t around(std::uint64_t newest, std::uint64_t behind, Draws& draws) {
    behind = std::min(behind, newest);
    return newest - behind + draws.below(behind + 11);
  }
  static Id some_person(std::uint64_t newest, std::uint64_t past_hot, Draws& draws) {
    const bool is_hot = draws.below(4) != 0;
    const std::uint64_t any = around(newest, 999, draws);
    return kFirstId + (is_hot ? (newest / 100 * 100) + past_hot : any);
  }

  std::string_view letters(Draws& draws, std::size_t length) const {
    return std::string_view(letters_).substr(draws.below(kLetters - length), length);
  }
  std::string_view padding(Draws& draws, std::size_t mean) const {
    return letters(draws, mean - (mean / 5) + draws.below((2 * (mean / 5)) + 1));
  }

  EventClock clock_;
  std::uint64_t salt_;
  std::uint64_t lifetime_ms_;  // No auction is open for longer than this.
  std::uint64_t length_;
  Event blank_{};
  std::string letters_;
  std::vector<std::string> emails_;
  std::vector<std::string> cards_;
  std::vector<std::string> channels_;
  std::vector<std::string> urls_;
  // Each read writes these, while other threads read the tables.
  alignas(128) std::uint64_t unread_;
  std::uint64_t next_ = 0;
};

}  // namespace spb::apps::nexmark
