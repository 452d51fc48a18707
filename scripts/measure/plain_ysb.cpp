// The work of `ysb` in one loop, with no framework and no windows. Its ads are numbered from 0 and
// its counts are an array, so it is close to the limit of one core. It prints events a second.
// windows.py builds and runs it.
#include <array>
#include <chrono>
#include <cstdint>
#include <iostream>
#include <numeric>
#include <random>
#include <unordered_map>
#include <vector>

namespace {

struct Event {
  std::int64_t time;
  std::uint64_t user, page, ad;
  std::uint32_t address, ad_type, action;
};
static_assert(sizeof(Event) == 48);

}  // namespace

int main() {
  constexpr std::size_t kEvents = 4'194'304;
  constexpr std::size_t kPasses = 24;
  constexpr std::size_t kBlock = 1024;
  constexpr std::uint32_t kAds = 1000;
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): the same events each time
  std::unordered_map<std::uint64_t, std::uint32_t> campaigns;
  for (std::uint32_t ad = 0; ad < kAds; ++ad) campaigns.emplace(ad, ad % 100);
  std::vector<Event> events(kEvents);
  std::uint64_t views = 0;
  for (Event& event : events) {
    event.ad = random() % kAds;
    event.action = static_cast<std::uint32_t>(random() % 3);
    views += event.action == 0 ? kPasses : 0;
  }

  const auto start = std::chrono::steady_clock::now();
  std::array<std::uint64_t, 100> counts{};
  std::array<std::uint64_t, kBlock> viewed{};
  for (std::size_t first = 0; first < kEvents * kPasses; first += kBlock) {
    // A third of the events are views, in no order, so a branch on that would often be
    // mispredicted.
    std::size_t kept = 0;
    for (std::size_t i = 0; i < kBlock; ++i) {
      const Event& event = events[(first % kEvents) + i];
      viewed[kept] = event.ad;
      kept += event.action == 0 ? 1 : 0;
    }
    for (std::size_t i = 0; i < kept; ++i) {
      if (const auto found = campaigns.find(viewed[i]); found != campaigns.end())
        ++counts[found->second];
    }
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  std::cout << kEvents * kPasses / elapsed.count() << '\n';
  return std::accumulate(counts.begin(), counts.end(), std::uint64_t{0}) == views ? 0 : 1;
}
