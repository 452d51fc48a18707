// One batch's way through a network, and the bound on how many are under way.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <utility>
#include <vector>

#include "spbench/query_stream.hpp"

namespace spb::detail::windows {

class Node;
struct Round;

/// What one node sends another. It is all that a runtime carries.
struct Letter {
  Round* round = nullptr;
  Node* to = nullptr;
  std::uint64_t ticket = 0;  // its place among all that go to that node, by whichever way
  Parcel* parcel = nullptr;
  const Picks* picks = nullptr;
  bool completes = false;  // for the sink: nothing more of this round follows
};

/// A node's memory for one round.
struct Cell {
  Letter letter;
  Picks picks;
  std::unique_ptr<Parcel> results;
  Cell* next_used = nullptr;
  std::size_t awaited = 0;  // a collector's workers
};

struct Round {
  /// Only one thread at a time has any one node's.
  Cell& cell(std::size_t node) {
    if (!cells[node]) cells[node] = std::make_unique<Cell>();
    return *cells[node];
  }
  /// For any thread: the cell has results, to be cleared at the round's end.
  void keep(Cell& cell) noexcept {
    cell.next_used = used.exchange(&cell, std::memory_order_relaxed);
  }
  /// Any round may close many windows once, so they do not all keep that much memory.
  void clear_results() noexcept {
    for (Cell* cell = used.exchange(nullptr, std::memory_order_relaxed); cell != nullptr;
         cell = cell->next_used) {
      cell->results->clear(batch ? 2 * batch->size() : 0);
    }
  }

  BatchHandle batch;  // empty in the last, which flushes
  std::unique_ptr<Parcel> records;
  Time watermark = kStartOfTime;
  /// It may close a window, and so goes on to the sink. Any other ends at the first workers.
  bool closes = false;
  Time slides = 0;  // by which it moves the watermark, as far as Rounds counts them
  std::atomic<std::size_t> holders{0};  // of one that does not
  std::vector<std::unique_ptr<Cell>> cells;
  std::atomic<Cell*> used{nullptr};
};

/// Safe from any thread. Channels are unbounded, so this is what holds the sources back.
class Rounds {
 public:
  /// Each source may hold one more while it waits for an arrival.
  Rounds(QueryStream& stream, std::size_t nodes, std::size_t under_way, std::size_t sources)
      : stream_(&stream),
        nodes_(nodes),
        limit_(under_way + sources - 1),
        always_(sources + 3),
        reopens_at_(limit_ - std::max<std::size_t>(under_way / 8, 1)) {}

  /// Null if too many are under way. on_room is called once some have ended.
  Round* take() {
    const std::scoped_lock lock(mutex_);
    const std::size_t under_way = all_.size() - free_.size();
    if (under_way == limit_ ||
        (under_way >= always_ && slides_.load(std::memory_order_relaxed) > kMostSlides)) {
      refused_.fetch_add(1, std::memory_order_relaxed);
      return nullptr;
    }
    if (free_.empty()) {
      Round& round = all_.emplace_back();
      round.records = stream_->make_parcel(Parcel::Kind::records);
      round.cells.resize(nodes_);
      return &round;
    }
    Round* round = free_.back();
    free_.pop_back();
    return round;
  }
  /// Whether a refused source still has to wait.
  [[nodiscard]] bool full() const noexcept { return refused_.load(std::memory_order_acquire) != 0; }

  /// Each slide may close a window of every key, whose results wait for the sink. So these too hold
  /// the sources back.
  void count_slides(Round& round, Time slides) noexcept {
    round.slides = std::min(slides, kMostSlides);
    slides_.fetch_add(round.slides, std::memory_order_relaxed);
  }

  void give(Round& round) {
    if (round.slides != 0)
      slides_.fetch_sub(std::exchange(round.slides, 0), std::memory_order_relaxed);
    std::unique_lock lock(mutex_);
    free_.push_back(&round);
    // A source that was woken for each would take a core from the workers for each.
    if (!full() || all_.size() - free_.size() > reopens_at_) return;
    const std::size_t refused = refused_.exchange(0);
    lock.unlock();
    on_room(refused);
  }

  /// Its batch is done with.
  void retire(Round& round) {
    round.batch ? stream_->retire(round.batch) : stream_->end();
    give(round);
  }
  /// For a round that closes nothing.
  void let_go(Round& round) {
    if (round.holders.fetch_sub(1, std::memory_order_acq_rel) == 1) retire(round);
  }

  std::function<void(std::size_t refused)> on_room;

 private:
  static constexpr Time kMostSlides = 2000;

  QueryStream* stream_;
  std::size_t nodes_;
  std::size_t limit_;
  std::size_t always_;  // may be under way, however many slides they span
  std::size_t reopens_at_;
  std::mutex mutex_;
  std::deque<Round> all_;
  std::vector<Round*> free_;
  std::atomic<std::size_t> refused_{0};
  std::atomic<Time> slides_{0};
};

}  // namespace spb::detail::windows
