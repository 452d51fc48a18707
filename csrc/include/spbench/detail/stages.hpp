// The sequential window operator that every pattern is made of, and the reducer of win-mapreduce.
#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "spbench/detail/due_keys.hpp"
#include "spbench/detail/key_table.hpp"
#include "spbench/detail/rows.hpp"
#include "spbench/detail/stores.hpp"
#include "spbench/query_kernels.hpp"

namespace spb::detail {

/// Sets `all` to the addresses of the rows of all parts.
template <class Key, class Value>
void gather_rows(std::span<const ChosenRows> parts, std::vector<const Row<Key, Value>*>& all) {
  all.clear();
  for (const auto& [buffer, indices] : parts) {
    const auto& rows = Rows<Key, Value>::of(*buffer);
    for_each_row(indices, rows.size(), [&](std::uint32_t row) { all.push_back(&rows[row]); });
  }
}

/// `Store` is one of the classes in stores.hpp.
template <class Key, class Value, class Function, class Store>
class KeyedWindows final : public WindowStage {
 public:
  KeyedWindows(const StageSpec& spec, Function function)
      : grid_(spec.grid),
        cut_(grid_.window() % grid_.slide()),
        numbers_(spec.numbers),
        counts_(grid_.by_count()),
        sorts_(spec.sorted && grid_.window() > grid_.slide()),
        function_(std::move(function)) {}

  void fold(const RowBuffer& in, const RowIndices* indices, RowBuffer& out) override {
    const auto& rows = Rows<Key, Value>::of(in);
    out.length = grid_.window();
    if (counts_) {
      for_each_row(indices, rows.size(), [&](std::uint32_t row_index) {
        count(rows[row_index & ~kOnlyCloses], (row_index & kOnlyCloses) == 0, in.length, out);
      });
      return;
    }
    for_each_row(indices, rows.size(), [&](std::uint32_t row_index) {
      if ((row_index & kOnlyCloses) != 0) return;
      const auto& row = rows[row_index];
      const std::uint32_t entry = table_.find_or_add(row.hash, row.key);
      if (!put(entry, row.at, row.value)) release_if_empty(entry);
    });
  }

  [[nodiscard]] bool folds_together() const noexcept override { return true; }
  void fold_together(std::span<const ChosenRows> parts, RowBuffer& out) override {
    out.length = grid_.window();
    if (!counts_) {
      for (const auto& [buffer, indices] : parts) fold(*buffer, indices, out);
      return;
    }
    gather_rows(parts, gathered_);
    std::ranges::sort(gathered_, {}, [](const RowHeader* row) { return row->at; });
    for (const auto* row : gathered_) count(*row, true, parts.front().buffer->length, out);
  }

  void close(Time watermark, RowBuffer& out) override {
    out.length = grid_.window();
    if (!counts_ || watermark == kEndOfTime) flush_to(watermark, out);
  }

  void flush_to(Time end, RowBuffer& out) override {
    out.length = grid_.window();
    if (std::exchange(counts_, false)) {
      for (std::uint32_t entry = 0; entry < table_.end(); ++entry) {
        if (table_[entry].value.end != kEndOfTime) list(entry);
      }
    }
    while (!due_.empty() && due_.begin()->first <= end) {
      auto ending = due_.extract(due_.begin());
      close_all(ending.key(), ending.mapped().take(table_, sorts_), out);
    }
  }

  [[nodiscard]] OpenWindows open_windows() const noexcept override {
    return {.keys = table_.size(), .first_end = due_.empty() ? kEndOfTime : due_.begin()->first};
  }

 private:
  using Result = Function::Result;
  struct State {
    Time slice_start = 0;  // The start of the slice that the store has open.
    std::uint64_t slice_length = 0;
    Time end = kEndOfTime;  // The end of the key's oldest window.
    Time position = 0;
    Store store;
  };

  /// Adds a value to a key's windows. Returns false if `at` lies in no window.
  [[gnu::always_inline]] bool put(std::uint32_t entry, Time at, const Value& value) {
    State& state = table_[entry].value;
    if (static_cast<std::uint64_t>(at) - static_cast<std::uint64_t>(state.slice_start) >=
            state.slice_length &&
        !open_slice(entry, at)) [[unlikely]] {
      return false;
    }
    state.store.add(function_, at, value);
    return true;
  }

  [[gnu::noinline]] bool open_slice(std::uint32_t entry, Time at) {
    State& state = table_[entry].value;
    const Time offset = grid_.offset(table_[entry].hash);
    const Time first = grid_.first_start(at, offset);
    if (first > at) return false;
    const Time into = floor_mod(at - offset, grid_.slide());
    state.slice_start = at - into + (into < cut_ ? 0 : cut_);
    state.slice_length = static_cast<std::uint64_t>(into < cut_ ? cut_ : grid_.slide() - cut_);
    state.store.open(function_, grid_, state.slice_start, first);
    if (first + grid_.window() < state.end) {
      state.end = first + grid_.window();
      if (!counts_) list(entry);
    }
    return true;
  }

  [[gnu::always_inline]] void count(const Row<Key, Value>& row, bool adds, Time length,
                                    RowBuffer& out) {
    const std::uint32_t entry = table_.find_or_add(row.hash, row.key);
    State& state = table_[entry].value;
    const Time at = numbers_ ? state.position++ : row.at;
    if (adds) put(entry, at, row.value);
    while (state.end <= at + length) close_oldest(entry, row.item, out);
    if (!numbers_) release_if_empty(entry);
  }

  void list(std::uint32_t entry) { due_[table_[entry].value.end].others.push_back(entry); }

  void close_all(Time end, std::vector<std::uint32_t> entries, RowBuffer& out) {
    constexpr std::size_t kAhead = DueKeys::kAhead;
    auto& results = Rows<Key, Result>::of(out);
    if (results.empty()) results.reserve(entries.size());
    std::size_t kept = 0;
    for (std::size_t place = 0; place < entries.size(); ++place) {
      if (place + kAhead < entries.size()) {
        prefetch(&table_[entries[place + kAhead]]);
        __builtin_prefetch(&table_[entries[place + kAhead]].value.store);
        table_[entries[place + (kAhead / 2)]].value.store.prefetch_oldest();
      }
      const std::uint32_t entry = entries[place];
      const State& state = table_[entry].value;
      if (state.end != end) continue;  // The key has since been listed under another end.
      close_oldest(entry, RowHeader::kNoItem, out);
      if (state.end == end + grid_.slide()) {
        entries[kept++] = entry;
      } else if (!release_if_empty(entry)) {
        list(entry);
      }
    }
    if (kept == 0) return;
    entries.resize(kept);
    DueKeys& next = due_[end + grid_.slide()];
    next.others.insert(next.others.end(), next.in_order.begin(), next.in_order.end());
    next.in_order = std::move(entries);
  }

  bool release_if_empty(std::uint32_t entry) {
    State& state = table_[entry].value;
    if (state.end != kEndOfTime) [[likely]] {
      return false;
    }
    state.slice_length = 0;
    table_.erase(entry);
    return true;
  }

  void close_oldest(std::uint32_t entry, std::uint32_t item, RowBuffer& out) {
    auto& [key, hash, state] = table_[entry];
    const Time start = state.end - grid_.window();
    Rows<Key, Result>::of(out).emplace_back(RowHeader{.hash = hash, .at = start, .item = item}, key,
                                            state.store.close(function_, grid_, start));
    const Time oldest = state.store.oldest(grid_);
    if (oldest < state.end + grid_.slide()) [[likely]] {
      state.end += grid_.slide();
    } else {  // Windows with no record are skipped all at once.
      state.end = oldest == kEndOfTime
                      ? oldest
                      : grid_.first_start(oldest, grid_.offset(hash)) + grid_.window();
    }
  }

  Grid grid_;
  Time cut_;  // The offset within a slide at which a window ends.
  bool numbers_;
  bool counts_;  // Rows close the windows, which is so for count windows until the stream ends.
  bool sorts_;
  Function function_;
  KeyTable<Key, State> table_;
  std::vector<const Row<Key, Value>*> gathered_;
  std::map<Time, DueKeys> due_;  // The keys are grouped by the end of their oldest window.
};

/// Combines the partial results of each window. All parts of one window come in the same call.
template <class Key, class Function>
class Reducer final : public WindowStage {
 public:
  explicit Reducer(Function function) : function_(std::move(function)) {}

  void fold(const RowBuffer& in, const RowIndices* indices, RowBuffer& out) override {
    const ChosenRows only{.buffer = &in, .indices = indices};
    fold_together({&only, 1}, out);
  }
  [[nodiscard]] bool folds_together() const noexcept override { return true; }
  void fold_together(std::span<const ChosenRows> parts, RowBuffer& out) override {
    if (!parts.empty()) out.length = parts.front().buffer->length;
    gather_rows(parts, order_);
    std::ranges::sort(order_, [](const Part* one, const Part* other) {
      if (one->at != other->at) return one->at < other->at;
      return one->hash != other->hash ? one->hash < other->hash : one->key < other->key;
    });
    for (auto next = order_.begin(); next != order_.end(); parts_.clear()) {
      const Part& first = **next;
      for (; next != order_.end() && (*next)->at == first.at && (*next)->key == first.key; ++next) {
        parts_.push_back((*next)->value);
      }
      Rows<Key, Result>::of(out).emplace_back(first, first.key,
                                              function_.view(std::span<const Result>(parts_)));
    }
  }
  void close(Time /*watermark*/, RowBuffer& /*out*/) override {}

 private:
  using Result = Function::Result;
  using Part = Row<Key, Result>;

  Function function_;
  std::vector<const Part*> order_;
  std::vector<Result> parts_;
};

}  // namespace spb::detail
