// State and timers for each key. A key's values are held until the watermark has passed them, and
// are then handled in order of time, with a task for each share of the keys.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <functional>
#include <map>
#include <optional>
#include <queue>
#include <utility>
#include <vector>

#include "spbench/detail/rows_by_partition.hpp"
#include "spbench/key_context.hpp"
#include "spbench/key_table.hpp"

namespace spb::detail {

template <class Key, class Value, class State, class Out, class OnValue, class OnTimer>
class KeyedState final : public Transform {
 public:
  KeyedState(OnValue on_value, OnTimer on_timer)
      : on_value_(std::move(on_value)), on_timer_(std::move(on_timer)) {}

  void start(std::size_t evaluators) override {
    parts_.resize(evaluators);
    received_.start(evaluators, evaluators);
  }

  void process(const Bundle& bundle, Call& call) override {
    received_.add(call.evaluator, Rows<Key, Value>::of(std::as_const(*bundle.rows)),
                  std::identity());
  }

  /// A value at the watermark may still give a result that ends 1 ms earlier, and a row's time is
  /// its last millisecond.
  Closing begin_closing(Time watermark) override {
    received_.begin_closing();
    return {.watermark = watermark == kEndOfTime ? watermark : watermark - 2,
            .tasks = parts_.size()};
  }

  void close(std::size_t task, Time watermark, Call& call) override {
    Part& part = parts_[task];
    collect(task, watermark);
    emit_rows<Plain<Spanning<Out>>>(call, 1, [&](RowBuffer& out) {
      for (const auto& row : part.ready) {
        fire_timers(part, row.at, out);
        const std::uint32_t entry = part.keys.find_or_add(row.hash, row.key);
        handle(part, entry, row.at, out,
               [&](auto& context) { on_value_(row.key, row.value, context); });
      }
      fire_timers(part, watermark, out);
    });
    part.ready.clear();
  }

 private:
  using List = Rows<Key, Value>::List;
  using Timer = std::pair<Time, std::uint32_t>;  // The number is that of the key's entry.

  struct Kept {
    std::optional<State> state;
    std::size_t timers = 0;
  };
  struct alignas(128) Part {
    KeyTable<Key, Kept> keys;
    std::priority_queue<Timer, std::vector<Timer>, std::greater<>> timers;
    std::map<Time, List> waiting;
    List ready;
    std::vector<Time> new_timers;
  };

  /// Puts the part's rows from before the watermark into `ready`, in order of time.
  void collect(std::size_t task, Time watermark) {
    Part& part = parts_[task];
    for (auto& waiting = part.waiting; !waiting.empty() && waiting.begin()->first < watermark;
         waiting.erase(waiting.begin()))
      std::ranges::move(waiting.begin()->second, std::back_inserter(part.ready));
    received_.for_each_closing(task, [&](List& rows) {
      for (auto& row : rows) {
        List& list = row.at < watermark ? part.ready : part.waiting[row.at];
        list.push_back(std::move(row));
      }
      rows.clear();
    });
    if (!std::ranges::is_sorted(part.ready, {}, &RowHeader::at))
      std::ranges::stable_sort(part.ready, {}, &RowHeader::at);
  }

  void fire_timers(Part& part, Time to, RowBuffer& out) const {
    while (!part.timers.empty() && part.timers.top().first <= to) {
      const Timer timer = part.timers.top();
      part.timers.pop();
      auto& entry = part.keys[timer.second];
      --entry.value.timers;
      handle(part, timer.second, timer.first, out,
             [&](auto& context) { on_timer_(std::as_const(entry.key), context); });
    }
  }

  static void handle(Part& part, std::uint32_t entry, Time now, RowBuffer& out, auto call) {
    Kept& kept = part.keys[entry].value;
    KeyContext<State, Out> context(kept.state, now, part.new_timers, out);
    call(context);
    for (const Time time : part.new_timers) part.timers.emplace(time, entry);
    kept.timers += part.new_timers.size();
    part.new_timers.clear();
    if (!kept.state && kept.timers == 0) part.keys.erase(entry);
  }

  OnValue on_value_;
  OnTimer on_timer_;
  RowsByPartition<List> received_;
  std::deque<Part> parts_;
};

}  // namespace spb::detail
