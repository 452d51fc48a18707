// How many different URLs were visited in each window, exactly, from generated visits.
#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <set>
#include <span>
#include <utility>
#include <vector>

#include "apps/common/zipf.hpp"
#include "spbench/pipeline.hpp"

namespace spb::apps::distinct {
namespace {

constexpr std::uint64_t kBufferVisits = 4'000'000;
constexpr const char* kColumns = "visits,distinct";

struct Visit {
  Time time;
  std::uint64_t url;  // A URL is an id above 0.

  static constexpr const char* kColumns = "time,url";
  static auto fields(auto& each) { return std::tie(each.time, each.url); }
};

/// A hash set with open addressing. The table is far larger than the cache, so each URL waits in a
/// short queue while its cell is prefetched.
class Urls {
 public:
  void add(std::uint64_t url) {
    if (!cells_.empty()) __builtin_prefetch(&cells_[mix(url) & (cells_.size() - 1)]);
    if (const std::uint64_t ready = std::exchange(waiting_[turn_++ % waiting_.size()], url))
      insert(ready);
  }
  void add(const Urls& more) {
    if (turn_ == 0) {
      *this = more;
      return;
    }
    while (2 * (size_ + (more.size_ / 2)) > cells_.size()) grow();
    for (const std::span urls : {std::span<const std::uint64_t>(more.cells_),
                                 std::span<const std::uint64_t>(more.waiting_)}) {
      for (const std::uint64_t url : urls) {
        if (url != 0) add(url);
      }
    }
  }
  [[nodiscard]] std::uint64_t size() const {
    std::set<std::uint64_t> unseen;
    for (const std::uint64_t url : waiting_) {
      if (url != 0 && (cells_.empty() || cells_[place_of(url)] == 0)) unseen.insert(url);
    }
    return size_ + unseen.size();
  }

 private:
  [[nodiscard]] std::size_t place_of(std::uint64_t url) const noexcept {
    std::size_t at = mix(url) & (cells_.size() - 1);
    while (cells_[at] != 0 && cells_[at] != url) at = (at + 1) & (cells_.size() - 1);
    return at;
  }
  void insert(std::uint64_t url) {
    if (2 * size_ >= cells_.size()) [[unlikely]] {
      grow();
    }
    size_ += std::exchange(cells_[place_of(url)], url) == 0 ? 1U : 0U;
  }
  [[gnu::noinline]] void grow() {
    const std::size_t larger = std::max<std::size_t>(4 * cells_.size(), 4);
    for (const std::uint64_t url : std::exchange(cells_, std::vector<std::uint64_t>(larger))) {
      if (url != 0) cells_[place_of(url)] = url;
    }
  }

  std::vector<std::uint64_t> cells_;
  std::uint64_t size_ = 0;
  std::array<std::uint64_t, 16> waiting_{};
  std::uint64_t turn_ = 0;
};

struct Seen {
  std::uint64_t visits = 0;
  Urls urls;
};

void add_visit(Seen& seen, std::uint64_t url) {
  ++seen.visits;
  seen.urls.add(url);
}
void add_seen(Seen& seen, const Seen& more) {
  seen.visits += more.visits;
  seen.urls.add(more.urls);
}

/// The URLs are divided by hash, so that the sets of one window are merged by many tasks at once.
std::unique_ptr<Query> in_partitions(const Setup& setup,
                                     std::unique_ptr<RecordSource<Visit>> visits) {
  using Counts = std::pair<std::uint64_t, std::uint64_t>;
  return pipeline(setup, std::move(visits))
      .group_by([](const Visit& visit) { return (visit.url * 0x9E3779B97F4A7C15ULL) >> 56U; },
                &Visit::url)
      .window(Windows::of(setup.params))
      .aggregate(
          Seen{}, [](Seen& seen, std::uint64_t url) { add_visit(seen, url); }, &add_seen)
      .map([](const auto& each) { return Counts(each.second.visits, each.second.urls.size()); })
      .same_windows()
      .reduce([](const Counts& one, const Counts& other) {
        return Counts(one.first + other.first, one.second + other.second);
      })
      .write_in_order(kColumns,
                      [](Lines& line, const Counts& all) { line(all.first, all.second); });
}

std::unique_ptr<Query> make_query(const Setup& setup) {
  const Zipf urls(setup.params.number("urls"), setup.params.number("skew"));
  auto visits = generate(
      setup, std::max(kBufferVisits, records_in_a_window(setup)), [&](std::uint64_t position) {
        return Visit{.time = 0, .url = 1 + urls.rank(mix(mix(setup.seed) + position))};
      });
  if (setup.prefers_pipeline && !Windows::of(setup.params).by_count)
    return in_partitions(setup, std::move(visits));
  return from(setup, std::move(visits))
      .map(&Visit::url)
      .window()
      .fold(Seen{}, [](Seen& seen, std::uint64_t url) { add_visit(seen, url); })
      .combine(&add_seen)
      .write(kColumns, [](Lines& line, const Seen& seen) { line(seen.visits, seen.urls.size()); });
}

}  // namespace
}  // namespace spb::apps::distinct

SPB_APPLICATION(setup) { return spb::apps::distinct::make_query(setup); }
