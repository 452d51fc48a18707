// How many different URLs were visited in each window, exactly, from generated visits.
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "apps/common/zipf.hpp"
#include "spbench/query.hpp"

namespace spb::apps::distinct {
namespace {

constexpr std::uint64_t kBufferVisits = 4'000'000;

struct Visit {
  Time time;
  std::uint64_t url;  // an id above 0
};

/// A flat set, since it has an insertion for each record.
class Urls {
 public:
  void add(std::uint64_t url) {
    if (2 * size_ >= cells_.size()) [[unlikely]] {
      grow();
    }
    std::size_t at = mix(url) & (cells_.size() - 1);
    while (cells_[at] != 0 && cells_[at] != url) at = (at + 1) & (cells_.size() - 1);
    size_ += std::exchange(cells_[at], url) == 0 ? 1U : 0U;
  }
  void add(const Urls& more) {
    if (size_ == 0) {
      *this = more;
      return;
    }
    while (2 * (size_ + (more.size_ / 2)) > cells_.size()) grow();
    add_all(more.cells_);
  }
  [[nodiscard]] std::uint64_t size() const noexcept { return size_; }

 private:
  // NOLINTBEGIN(misc-no-recursion): it has room after growing
  void add_all(const std::vector<std::uint64_t>& cells) {
    for (const std::uint64_t url : cells) {
      if (url != 0) add(url);
    }
  }
  [[gnu::noinline]] void grow() {
    size_ = 0;
    add_all(std::exchange(cells_,
                          std::vector<std::uint64_t>(std::max<std::size_t>(4 * cells_.size(), 4))));
  }
  // NOLINTEND(misc-no-recursion)

  std::vector<std::uint64_t> cells_;
  std::uint64_t size_ = 0;
};

struct Seen {
  std::uint64_t visits = 0;
  Urls urls;
};

std::unique_ptr<Query> make_query(const Setup& setup) {
  const Zipf urls(setup.params.number("urls"), setup.params.number("skew"));
  const auto visits = [&](std::uint64_t position) {
    return Visit{.time = 0, .url = 1 + urls.rank(mix(mix(setup.seed) + position))};
  };
  return from(setup, generate(setup, kBufferVisits, visits))
      .map(&Visit::url)
      .window()
      .fold(Seen{},
            [](Seen& seen, std::uint64_t url) {
              ++seen.visits;
              seen.urls.add(url);
            })
      .combine([](Seen& seen, const Seen& more) {
        seen.visits += more.visits;
        seen.urls.add(more.urls);
      })
      .write("visits,distinct",
             [](Lines& line, const Seen& seen) { line(seen.visits, seen.urls.size()); });
}

}  // namespace
}  // namespace spb::apps::distinct

SPB_APPLICATION(setup) { return spb::apps::distinct::make_query(setup); }
