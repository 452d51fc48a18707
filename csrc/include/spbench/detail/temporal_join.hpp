// Joins records that have the same key and times that are close. A pair comes out when the joint
// watermark has passed both records. Processing a bundle therefore only partitions it by key, and
// all the joining is done in parallel tasks.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "spbench/detail/rows_by_partition.hpp"
#include "spbench/detail/transforms.hpp"

namespace spb::detail {

/// One input's recent rows, as a hash table. Each bucket links to its newest row, and each row to
/// an older one, so the oldest rows are dropped without a search.
template <class Key, class Value>
class RecentRows {
 public:
  using Entry = Row<Key, Value>;

  // NOLINTNEXTLINE(misc-no-recursion): see grow()
  void add(Entry row) {
    if (end_ - first_ == links_.size()) grow();
    std::uint64_t& newest = newest_[bucket_of(row.hash)];
    links_[end_ & mask()].emplace(std::move(row), newest);
    newest = end_++;
  }
  template <class Use>
  void for_each_of_key(const RowHeader& header, const Key& key, Use use) const {
    for (std::uint64_t number = newest_[bucket_of(header.hash)]; number >= first_;
         number = at(number).older) {
      if (at(number).row.hash == header.hash && at(number).row.key == key) use(at(number).row);
    }
  }
  void prefetch(std::uint64_t hash) const noexcept {
    __builtin_prefetch(&newest_[bucket_of(hash)]);
  }
  void prefetch_newest(std::uint64_t hash) const noexcept {
    const std::uint64_t number = newest_[bucket_of(hash)];
    __builtin_prefetch(&links_[(number >= first_ ? number : end_) & mask()]);
  }
  void drop_before(Time time) {
    while (first_ != end_ && at(first_).row.at < time) links_[first_++ & mask()].reset();
  }

 private:
  struct Link {
    Link(Entry given, std::uint64_t its_older) : row(std::move(given)), older(its_older) {}
    Entry row;
    std::uint64_t older;
  };

  [[nodiscard]] std::size_t mask() const noexcept { return links_.size() - 1; }
  [[nodiscard]] std::size_t bucket_of(std::uint64_t hash) const noexcept {
    return hash & (newest_.size() - 1);
  }
  [[nodiscard]] const Link& at(std::uint64_t number) const noexcept {
    // NOLINTNEXTLINE(bugprone-unchecked-optional-access): those from first_ to end_ are there
    return *links_[number & mask()];
  }

  // NOLINTNEXTLINE(misc-no-recursion): there is room by then
  [[gnu::noinline]] void grow() {
    RecentRows larger;
    larger.links_.resize(2 * links_.size());
    larger.newest_.resize(2 * newest_.size());
    for (std::uint64_t number = first_; number != end_; ++number) larger.add(at(number).row);
    *this = std::move(larger);
  }

  std::vector<std::optional<Link>> links_ = std::vector<std::optional<Link>>(2);
  std::vector<std::uint64_t> newest_ = std::vector<std::uint64_t>(4);
  std::uint64_t first_ = 1;  // Rows are numbered from 1, so that a link of 0 means no row.
  std::uint64_t end_ = 1;
};

template <class Key, class Left, class Right, class Out, class Pair>
class TemporalJoin final : public Transform {
 public:
  TemporalJoin(Time within, Pair pair, Time length)
      : within_(within), pair_(std::move(pair)), length_(length) {}

  void start(std::size_t evaluators) override {
    parts_ = std::vector<Part>(std::max<std::size_t>(kMinParts, evaluators));
    tasks_ = std::min(parts_.size(), 8 * evaluators);
    received_.start(evaluators, parts_.size());
  }

  void process(const Bundle& bundle, Call& call) override {
    if (call.input == 0) {
      received_.add(call.evaluator, Rows<Key, Left>::of(*bundle.rows), &Lists::left);
    } else {
      received_.add(call.evaluator, Rows<Key, Right>::of(*bundle.rows), &Lists::right);
    }
  }

  Closing begin_closing(Time watermark) override {
    received_.begin_closing();
    return {.watermark = watermark, .tasks = tasks_};
  }

  void close(std::size_t task, Time watermark, Call& call) override {
    emit_rows<Plain<Out>>(call, length_, [&](RowBuffer& out) {
      for (std::size_t part = task; part < parts_.size(); part += tasks_)
        close_part(part, watermark, Emit<Out>(out));
    });
  }

 private:
  // With this many parts, one part's rows stay in the cache.
  static constexpr std::size_t kMinParts = 128;
  static constexpr std::size_t kAtOnce = 32;

  struct Lists {
    Rows<Key, Left>::List left;
    Rows<Key, Right>::List right;
  };
  struct alignas(128) Part {
    RecentRows<Key, Left> left;
    RecentRows<Key, Right> right;
    // Rows that wait for a later watermark. They are sorted by their least time, so a watermark
    // looks only at the lists that it reaches.
    std::multimap<Time, Lists> waiting;
    Lists rest;  // The rows of the list in hand that must wait. This is empty between calls.
    Time least_of_rest = kEndOfTime;
  };

  /// Each of `rows` that is before the watermark is matched against `others`, and then added to
  /// `own`. The remaining rows move to `rest`.
  void join_rows(auto& rows, auto& rest, Time& least_of_rest, Time watermark, auto& own,
                 const auto& others, auto emit_pair) const {
    for (std::size_t place = 0; place < rows.size(); ++place) {
      if (place % kAtOnce == 0) {  // Prefetching several rows lets their cache misses overlap.
        const auto next = std::span(rows).subspan(place, std::min(kAtOnce, rows.size() - place));
        for (const auto& row : next) {
          own.prefetch(row.hash);
          others.prefetch(row.hash);
        }
        for (const auto& row : next) others.prefetch_newest(row.hash);
      }
      auto& row = rows[place];
      if (row.at >= watermark) {
        least_of_rest = std::min(least_of_rest, row.at);
        rest.push_back(std::move(row));
        continue;
      }
      others.for_each_of_key(row, row.key, [&](const auto& other) {
        if (other.at >= row.at - within_ && other.at <= row.at + within_) emit_pair(row, other);
      });
      own.add(std::move(row));
    }
    rows.clear();
  }

  void close_part(std::size_t index, Time watermark, Emit<Out> emit) {
    Part& part = parts_[index];
    const auto pair = [&](const Row<Key, Left>& left, const Row<Key, Right>& right) {
      emit(pair_(left.key, left.value, right.value), std::max(left.at, right.at));
    };
    const auto take = [&](Lists& lists) {
      join_rows(lists.left, part.rest.left, part.least_of_rest, watermark, part.left, part.right,
                pair);
      join_rows(lists.right, part.rest.right, part.least_of_rest, watermark, part.right, part.left,
                [&](const auto& right, const auto& left) { pair(left, right); });
    };
    const auto set_rest_aside = [&] {
      if (part.least_of_rest == kEndOfTime) return;
      part.waiting.emplace(std::exchange(part.least_of_rest, kEndOfTime),
                           std::exchange(part.rest, {}));
    };
    while (!part.waiting.empty() && part.waiting.begin()->first < watermark) {
      auto reached = part.waiting.extract(part.waiting.begin());
      take(reached.mapped());
      set_rest_aside();
      part.rest = std::move(reached.mapped());  // This reuses the list's memory.
    }
    received_.for_each_closing(index, take);
    set_rest_aside();
    part.left.drop_before(watermark - within_);
    part.right.drop_before(watermark - within_);
  }

  Time within_;
  Pair pair_;
  Time length_;
  std::size_t tasks_ = 1;
  RowsByPartition<Lists> received_;
  std::vector<Part> parts_;
};

}  // namespace spb::detail
