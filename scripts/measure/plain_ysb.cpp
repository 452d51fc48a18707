// The work of `ysb` in one loop, with no framework. It prints events a second.
// benchmarks/windows.py builds and runs it.
#include <chrono>
#include <cstdint>
#include <iostream>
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
  constexpr std::int64_t kEvents = 4'195'000;
  constexpr std::int64_t kPasses = 24;
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): the same events each time
  std::vector<std::uint64_t> ads(1000);
  std::unordered_map<std::uint64_t, std::uint32_t> campaigns;
  for (std::uint64_t& ad : ads) campaigns.emplace(ad = random(), campaigns.size() % 100);
  std::vector<Event> events(kEvents);
  for (std::int64_t position = 0; Event& event : events) {
    event.time = position++ / 1000;
    event.ad = ads[random() % ads.size()];
    event.action = static_cast<std::uint32_t>(random() % 3);
  }

  const auto start = std::chrono::steady_clock::now();
  std::unordered_map<std::uint32_t, std::uint64_t> counts;
  std::uint64_t views = 0;
  std::int64_t end = 10'000;
  for (std::int64_t pass = 0; pass < kPasses; ++pass) {
    for (const Event& event : events) {
      if (event.time + (pass * kEvents / 1000) >= end) {
        for (const auto& each : counts) views += each.second;
        counts.clear();
        end += 10'000;
      }
      if (event.action != 0) continue;
      if (const auto found = campaigns.find(event.ad); found != campaigns.end())
        ++counts[found->second];
    }
  }
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  std::cout << kEvents * kPasses / elapsed.count() << '\n';
  return views > kEvents * kPasses / 4 ? 0 : 1;
}
