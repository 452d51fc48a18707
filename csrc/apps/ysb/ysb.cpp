// The Yahoo! Streaming Benchmark without its services: counts the views of each campaign's ads.
#include <cstdint>
#include <memory>
#include <optional>
#include <unordered_map>
#include <vector>

#include "apps/ysb/campaigns.hpp"
#include "spbench/query.hpp"

namespace spb::apps::ysb {
namespace {

constexpr std::uint64_t kAds = 1000;
constexpr std::uint64_t kBufferEvents = 4'194'304;

enum class Action : std::uint8_t { view, click, purchase };

std::uint64_t id_of_ad(std::uint64_t number) { return mix(~number); }

/// A line has the ad's number in place of its id, so that another program needs no table of ids.
struct Ad {
  std::uint64_t id;

  static Ad parse(const std::string& number) { return {id_of_ad(std::stoull(number))}; }
  [[nodiscard]] const std::string& text() const {
    static const auto numbers = [] {
      std::unordered_map<std::uint64_t, std::string> found;
      for (std::uint64_t ad = 0; ad < kAds; ++ad) found[id_of_ad(ad)] = std::to_string(ad);
      return found;
    }();
    return numbers.at(id);
  }
};

struct Event {
  Time time;
  std::uint64_t user;
  std::uint64_t page;
  Ad ad;
  std::uint32_t address;
  std::uint32_t ad_type;
  Action action;

  static constexpr const char* kColumns = "time,user,page,ad,address,ad_type,action";
  static auto fields(auto& each) {
    return std::tie(each.time, each.user, each.page, each.ad, each.address, each.ad_type,
                    each.action);
  }
};
static_assert(sizeof(Event) == 48);

Event make_event(std::uint64_t seed, std::uint64_t position) {
  const std::uint64_t random = mix(mix(seed) + position);
  const std::uint64_t more = mix(random);
  return {.time = 0,
          .user = more,
          .page = mix(more),
          .ad = {id_of_ad((random >> 32U) % kAds)},
          .address = static_cast<std::uint32_t>(more),
          .ad_type = static_cast<std::uint32_t>((more >> 32U) % 5),
          .action = static_cast<Action>((random & 0xFFFF'FFFFU) % 3)};
}

bool is_view(const Event& event) { return event.action == Action::view; }

std::optional<std::uint32_t> join(const Campaigns& campaigns, const Event& event) {
  return campaigns.find(event.ad.id);
}

void count(std::uint64_t& views, std::uint32_t campaign, std::int64_t work) {
  ++views;
  for (std::uint64_t value = campaign; work != 0; --work) {
    value = mix(value);
    asm volatile("" : "+r"(value));  // This stops the compiler from removing the work.
  }
}

std::unique_ptr<Query> make_query(const Setup& setup) {
  const auto number = static_cast<std::uint64_t>(setup.params.integer("campaigns"));
  std::vector<Campaigns::Entry> ads(kAds);
  for (std::uint64_t ad = 0; ad < kAds; ++ad)
    ads[ad] = {.ad = id_of_ad(ad), .campaign = static_cast<std::uint32_t>(ad % number)};
  const auto events = [&](std::uint64_t position) { return make_event(setup.seed, position); };
  return from(setup, generate(setup, kBufferEvents, events))
      .filter([](const Event& event) { return is_view(event); })
      .flat_map<std::uint32_t>([campaigns = Campaigns(ads)](const Event& event, const auto& emit) {
        if (const auto campaign = join(campaigns, event)) emit(*campaign);
      })
      .key_by(std::identity())
      .window()
      .fold(std::uint64_t{0},
            [work = setup.params.integer("count_work")](
                std::uint64_t& views, std::uint32_t campaign) { count(views, campaign, work); })
      .combine([](std::uint64_t& views, std::uint64_t more) { views += more; })
      .write("campaign,count", [](Lines& line, std::uint32_t campaign, std::uint64_t views) {
        line(campaign, views);
      });
}

}  // namespace
}  // namespace spb::apps::ysb

SPB_APPLICATION(setup) { return spb::apps::ysb::make_query(setup); }
