// Three ways to keep one key's open windows. The stream is cut into slices wherever a window starts
// or ends, so all records of one slice are in the same windows. Each store has:
//
//   open(function, grid, start, first)
//       Opens the slice that begins at `start`. The slice's first window begins at `first`.
//   add(function, at, value)
//       Adds a value to the slice that was opened last.
//   close(function, grid, start)
//       Returns the result of the oldest window, and drops what only that window needed.
//   oldest(grid)
//       After a close, returns a time in the oldest window that is left, or kEndOfTime.
//   prefetch_oldest()
//       Prefetches what the next close will read.
#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <utility>
#include <vector>

#include "spbench/windows.hpp"

namespace spb::detail {

/// With many keys, a key's slices have left the cache by the time of its next window.
template <class T>
void prefetch(const T* object) noexcept {
  __builtin_prefetch(object);
  __builtin_prefetch(reinterpret_cast<const char*>(object) + sizeof(T) - 1);
}

/// A queue of results in order of `start`. Unlike std::deque, it takes no memory until it is used.
template <class Result>
class Spans {
 public:
  struct Span {
    Time start;
    Result result;
  };

  // The stores point into a Spans, so it is never copied.
  Spans() = default;
  Spans(Spans&&) noexcept = default;
  Spans& operator=(Spans&&) noexcept = default;
  ~Spans() = default;

  [[nodiscard]] std::size_t size() const noexcept { return spans_.size() - dropped_; }
  Span& operator[](std::size_t place) noexcept { return spans_[dropped_ + place]; }
  void prefetch_first() const noexcept { __builtin_prefetch(spans_.data() + dropped_); }
  /// Drops the first span. The other spans stay where they are in memory.
  void drop_first() {
    [[maybe_unused]] const Result released = std::move(spans_[dropped_++].result);
  }

  /// Returns the index of the span that begins at `start`.
  std::size_t find_or_add(Time start, const Result& initial) {
    if (2 * dropped_ >= spans_.size()) {
      spans_.erase(spans_.begin(), first_kept());
      dropped_ = 0;
    }
    if (size() == 0 || spans_.back().start < start) {
      spans_.push_back({.start = start, .result = initial});
      if (spans_.size() != spans_.capacity()) prefetch(spans_.data() + spans_.size());
      return size() - 1;
    }
    auto at = std::ranges::lower_bound(first_kept(), spans_.end(), start, {}, &Span::start);
    if (at->start != start) at = spans_.insert(at, {.start = start, .result = initial});
    return static_cast<std::size_t>(at - first_kept());
  }

 private:
  auto first_kept() noexcept { return spans_.begin() + static_cast<std::ptrdiff_t>(dropped_); }

  std::vector<Span> spans_;
  std::size_t dropped_ = 0;
};

/// Keeps a result for each slice, with the two-stacks algorithm over them. A window then takes
/// three combinations on average, however long it is. Windows that do not overlap take none.
template <class Function>
class Sliced {
 public:
  using Result = Function::Result;

  void open(const Function& function, const Grid& /*grid*/, Time start, Time /*first*/) {
    open_ = &slices_[slices_.find_or_add(start, function.initial)].result;
  }
  void add(const Function& function, Time /*at*/, const auto& value) {
    function.add(*open_, value);
  }
  Time oldest(const Grid& /*grid*/) noexcept {
    return slices_.size() != 0 ? slices_[0].start : kEndOfTime;
  }
  void prefetch_oldest() const noexcept { slices_.prefetch_first(); }

  Result close(const Function& function, const Grid& grid, Time start) {
    if constexpr (Function::kCombines) {
      if (grid.window() > grid.slide()) return slide(function, grid, start);
    }
    Result result = std::move(slices_[0].result);
    slices_.drop_first();
    return result;
  }

 private:
  Result slide(const Function& function, const Grid& grid, Time start) {
    for (; taken_ < slices_.size() && slices_[taken_].start < start + grid.window(); ++taken_) {
      if (taken_ == stacked_) {
        newer_ = slices_[taken_].result;
      } else {
        function.combine(newer_, slices_[taken_].result);
      }
    }
    Result result = stacked_ != 0 ? slices_[0].result : newer_;
    if (stacked_ != 0 && taken_ != stacked_) function.combine(result, newer_);
    for (; taken_ != 0 && slices_[0].start < start + grid.slide(); --taken_, --stacked_) {
      if (stacked_ == 0) {
        for (std::size_t i = taken_ - 1; i > 1; --i)
          function.combine(slices_[i - 1].result, slices_[i].result);
        stacked_ = taken_;
      }
      slices_.drop_first();
    }
    return result;
  }

  Result* open_ = nullptr;
  Spans<Result> slices_;
  // Each of the first `stacked_` slices holds the combination of itself and the later ones among
  // them.
  std::size_t stacked_ = 0;
  std::size_t taken_ = 0;  // The slices from `stacked_` up to `taken_` are combined in `newer_`.
  Result newer_{};
};

/// Keeps a result for each window, for an incremental function whose results cannot be combined.
template <class Function>
class PerWindow {
 public:
  using Result = Function::Result;

  void open(const Function& function, const Grid& grid, Time start, Time first) {
    count_ = 0;
    std::size_t last = 0;
    for (; first <= start; first += grid.slide(), ++count_)
      last = windows_.find_or_add(first, function.initial);
    open_ = &windows_[last + 1 - count_];
  }
  void add(const Function& function, Time /*at*/, const auto& value) {
    for (auto& each : std::span(open_, count_)) function.add(each.result, value);
  }
  Time oldest(const Grid& grid) noexcept {
    return windows_.size() != 0 ? windows_[0].start + grid.window() - 1 : kEndOfTime;
  }
  void prefetch_oldest() const noexcept { windows_.prefetch_first(); }

  Result close(const Function& /*function*/, const Grid& /*grid*/, Time /*start*/) {
    Result result = std::move(windows_[0].result);
    windows_.drop_first();
    return result;
  }

 private:
  Spans<Result>::Span* open_ = nullptr;
  std::size_t count_ = 0;
  Spans<Result> windows_;
};

/// Keeps the values themselves, for a function that gets a whole window. They are ordered by time,
/// and then by arrival.
template <class Function, class Value>
class Archive {
 public:
  using Result = Function::Result;

  void open(const Function& /*function*/, const Grid& /*grid*/, Time /*start*/, Time /*first*/) {}
  void add(const Function& /*function*/, Time at, const Value& value) {
    if (sorted_ == times_.size() && (sorted_ == dropped_ || times_.back() <= at)) ++sorted_;
    times_.push_back(at);
    values_.push_back(value);
  }
  Time oldest(const Grid& /*grid*/) noexcept {
    return dropped_ != times_.size() ? times_[dropped_] : kEndOfTime;
  }
  void prefetch_oldest() const noexcept { __builtin_prefetch(times_.data() + dropped_); }

  Result close(const Function& function, const Grid& grid, Time start) {
    if (sorted_ != times_.size()) sort();
    Result result = function.view(
        std::span<const Value>(values_).first(place_of(start + grid.window())).subspan(dropped_));
    dropped_ = place_of(start + grid.slide());
    if (2 * dropped_ >= times_.size()) {
      const auto count = static_cast<std::ptrdiff_t>(std::exchange(dropped_, 0));
      times_.erase(times_.begin(), times_.begin() + count);
      values_.erase(values_.begin(), values_.begin() + count);
      sorted_ = times_.size();
    }
    return result;
  }

 private:
  [[nodiscard]] std::size_t place_of(Time time) const {
    const auto known = std::span(times_).first(sorted_).subspan(dropped_);
    return dropped_ +
           static_cast<std::size_t>(std::ranges::lower_bound(known, time) - known.begin());
  }

  void sort() {
    const std::size_t from = place_of(std::ranges::min(std::span(times_).subspan(sorted_)));
    std::vector<std::pair<Time, std::size_t>> order;
    for (std::size_t i = from; i < times_.size(); ++i) order.emplace_back(times_[i], i);
    std::ranges::sort(order);
    std::vector<Value> moved;
    moved.reserve(order.size());
    for (const auto& each : order) moved.push_back(std::move(values_[each.second]));
    for (std::size_t i = 0; i < order.size(); ++i) {
      times_[from + i] = order[i].first;
      values_[from + i] = std::move(moved[i]);
    }
    sorted_ = times_.size();
  }

  std::vector<Time> times_;
  std::vector<Value> values_;
  std::size_t dropped_ = 0;
  std::size_t sorted_ = 0;
};

}  // namespace spb::detail
