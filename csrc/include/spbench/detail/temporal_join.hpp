// Pairs of records with one key, whose times are close. A pair comes out when the joint watermark
// has passed both, so bundles are only divided by key, and all the joining is in parallel tasks.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include "spbench/detail/transforms.hpp"

namespace spb::detail {

/// One input's recent rows. Each bucket leads to its newest, and that to older ones, so the oldest
/// go without a search.
template <class Key, class Value>
class RecentRows {
 public:
  using Entry = Row<Key, Value>;

  void add(Entry row) {
    if (end_ - first_ == links_.size()) grow();
    std::uint64_t& newest = newest_[bucket_of(row.hash)];
    links_[end_ & mask()].emplace(std::move(row), newest);
    newest = end_++;
  }
  template <class Use>
  void for_each_of_key(const Head& head, const Key& key, Use use) const {
    for (std::uint64_t number = newest_[bucket_of(head.hash)]; number >= first_;
         number = at(number).older) {
      if (at(number).row.hash == head.hash && at(number).row.key == key) use(at(number).row);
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
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): those from first_ to end_ are there
  [[nodiscard]] const Link& at(std::uint64_t number) const noexcept {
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
  std::uint64_t first_ = 1;  // so that 0 leads nowhere
  std::uint64_t end_ = 1;
};

template <class Key, class Left, class Right, class Out, class Pair>
class TemporalJoin final : public Transform {
 public:
  TemporalJoin(Time within, Pair pair) : within_(within), pair_(std::move(pair)) {}

  void start(std::size_t evaluators) override {
    parts_ = std::vector<Part>(std::max<std::size_t>(kLeastParts, evaluators));
    tasks_ = std::min(parts_.size(), 8 * evaluators);
    for (std::size_t i = 0; i < evaluators; ++i)
      inboxes_.emplace_back().by_part.resize(parts_.size());
  }

  void process(const Bundle& bundle, Call& call) override {
    Inbox& inbox = inboxes_[call.evaluator];
    const std::scoped_lock lock(inbox.mutex);
    inbox.length = std::max(inbox.length, bundle.rows->length);
    const auto divide = [&](const auto& rows, auto side) {
      for (const auto& row : rows)
        (inbox.by_part[((row.hash >> 48U) * parts_.size()) >> 16U].*side).push_back(row);
    };
    if (call.input == 0) {
      divide(Rows<Key, Left>::of(*bundle.rows), &Lists::left);
    } else {
      divide(Rows<Key, Right>::of(*bundle.rows), &Lists::right);
    }
  }

  Closing begin_closing(Time watermark) override {
    for (Inbox& inbox : inboxes_) {
      const std::scoped_lock lock(inbox.mutex);
      inbox.closing.resize(parts_.size());
      inbox.closing.swap(inbox.by_part);
      length_ = std::max(length_, inbox.length);
    }
    return {.watermark = watermark, .tasks = tasks_};
  }

  void close(std::size_t task, Time watermark, Call& call) override {
    emit_rows<Plain<Out>>(call, length_, [&](Parcel& out) {
      for (std::size_t part = task; part < parts_.size(); part += tasks_)
        close_part(part, watermark, Emit<Out>(out));
    });
  }

 private:
  static constexpr std::size_t kLeastParts = 128;  // so that one part's rows stay in the cache
  static constexpr std::size_t kAtOnce = 32;

  struct Lists {
    Rows<Key, Left>::List left;
    Rows<Key, Right>::List right;
  };
  struct alignas(128) Inbox {
    std::mutex mutex;
    std::vector<Lists> by_part;
    std::vector<Lists> closing;
    Time length = 1;
  };
  struct alignas(128) Part {
    RecentRows<Key, Left> left;
    RecentRows<Key, Right> right;
    Lists waiting;  // for a later watermark
    Lists spare;
  };

  /// Of `rows`, those before the watermark meet `others` and join `own`. The rest go to `waiting`.
  void meet(auto& rows, auto& waiting, Time watermark, auto& own, const auto& others,
            auto emit_pair) const {
    for (std::size_t place = 0; place < rows.size(); ++place) {
      if (place % kAtOnce == 0) {  // so that their misses of the cache overlap
        const auto next = std::span(rows).subspan(place, std::min(kAtOnce, rows.size() - place));
        for (const auto& row : next) {
          own.prefetch(row.hash);
          others.prefetch(row.hash);
        }
        for (const auto& row : next) others.prefetch_newest(row.hash);
      }
      auto& row = rows[place];
      if (row.at >= watermark) {
        waiting.push_back(std::move(row));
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
      meet(lists.left, part.waiting.left, watermark, part.left, part.right, pair);
      meet(lists.right, part.waiting.right, watermark, part.right, part.left,
           [&](const auto& right, const auto& left) { pair(left, right); });
    };
    std::swap(part.waiting, part.spare);
    take(part.spare);
    for (Inbox& inbox : inboxes_) take(inbox.closing[index]);
    part.left.drop_before(watermark - within_);
    part.right.drop_before(watermark - within_);
  }

  Time within_;
  Pair pair_;
  std::size_t tasks_ = 1;
  Time length_ = 1;
  std::deque<Inbox> inboxes_;  // by evaluator
  std::vector<Part> parts_;
};

}  // namespace spb::detail
