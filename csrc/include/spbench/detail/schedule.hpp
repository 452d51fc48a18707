// When each item is due. The schedule reads no clock, and holds no item.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "spbench/detail/curve.hpp"
#include "spbench/detail/poisson.hpp"
#include "spbench/detail/units.hpp"

namespace spb::detail {

/// Items read at one moment, whose due times are evenly spaced to within a nanosecond or two.
struct Span {
  Nanos read = 0;
  Nanos first_due = kUnpaced;
  Nanos last_due = kUnpaced;
  std::uint64_t count = 0;
};

/// Each item has a mark on the axis of the rate's integral, and is due when the integral reaches
/// that mark. The marks are the whole numbers for `fixed`, and a Poisson process for `poisson`. For
/// `closed`, the mark is one more than the integral at the previous read. The times that are given
/// to a Schedule must never go back.
class Schedule {
 public:
  Schedule(Arrival arrival, std::uint64_t seed, std::optional<Curve> rate);

  /// Sets the rate from `now` on. No rate means unpaced. Items that are due already keep their
  /// times.
  void change(Nanos now, std::optional<Curve> rate);

  /// The index of the first unread item.
  [[nodiscard]] std::uint64_t next() const noexcept { return next_; }
  /// Returns when the first unread item is due: a time, kNever or kUnpaced.
  [[nodiscard]] Nanos next_due() noexcept {
    if (next_due_ == kStale) next_due_ = due(next_);
    return next_due_;
  }
  /// Returns when any unread item is due, without advancing the schedule.
  [[nodiscard]] Nanos peek_due(std::uint64_t item);
  /// How many items, from the first of the stream, have a due time up to `time`.
  [[nodiscard]] std::uint64_t due_by(Nanos time) noexcept;

  /// Reads at `now` up to `most` of the next items that are due by `bound`. The next item must be
  /// due by then. Appends the items' times to `spans`, and returns their number.
  std::uint64_t take_due(Nanos now, Nanos bound, std::uint64_t most, std::vector<Span>& spans);
  /// Reads the next item of `fixed` or `poisson` arrivals, whose time next_due() has given.
  void take_next() noexcept { move_to(next_ + 1); }
  void take_unpaced(std::uint64_t count) noexcept { next_ += count; }

  [[nodiscard]] bool runs_dry() const noexcept {
    const std::optional<Curve>& rate = segments_.back().rate;
    return rate && rate->runs_dry();
  }
  [[nodiscard]] Arrival arrival() const noexcept { return arrival_; }
  /// rate() is the present rate's value at `time`, and offered() is its integral between two times.
  /// Both return nothing when the stream is unpaced.
  [[nodiscard]] std::optional<double> rate(Nanos time) const noexcept;
  [[nodiscard]] std::optional<double> offered(Nanos from, Nanos to) const noexcept;

 private:
  static constexpr Nanos kStale = -2;
  /// The stretch between two changes of rate.
  struct RateSegment {
    Nanos start;
    std::uint64_t first_item;
    double start_mark;
    std::optional<Curve> rate;
  };

  [[nodiscard]] double mark(std::uint64_t item) noexcept;
  [[nodiscard]] const RateSegment& segment_of(std::uint64_t item) const noexcept;
  [[nodiscard]] Nanos due(std::uint64_t item) noexcept;
  [[nodiscard]] static double mark_at(const RateSegment& segment, const Curve& rate,
                                      Nanos time) noexcept;
  void add_even_spans(std::uint64_t first, Span all, std::vector<Span>& spans);
  void move_to(std::uint64_t item) noexcept;

  Arrival arrival_;
  std::uint64_t next_ = 0;
  Nanos next_due_ = kStale;
  std::deque<RateSegment> segments_;  // The first segment is that of the next item.
  double closed_mark_ = 0;
  double guess_s_ = 0;
  PoissonPoints reader_;
  PoissonPoints counter_;
};

inline Schedule::Schedule(Arrival arrival, std::uint64_t seed, std::optional<Curve> rate)
    : arrival_(arrival), reader_(seed), counter_(seed) {
  segments_.push_back({.start = 0, .first_item = 0, .start_mark = 0, .rate = std::move(rate)});
}

inline void Schedule::change(Nanos now, std::optional<Curve> rate) {
  if (now == 0 && next_ == 0) segments_.back().rate.reset();  // Before the run, nothing is due yet.
  const RateSegment& last = segments_.back();
  RateSegment segment{.start = now,
                      .first_item = std::max(next_, due_by(now)),
                      .start_mark = 0,
                      .rate = std::move(rate)};
  if (last.rate) {
    // The wait so far counts toward the next item.
    segment.start_mark = mark_at(last, *last.rate, now);
  } else {
    const PoissonPoints saved = reader_;
    // The segment's first item is due at once, and no other is.
    segment.start_mark = mark(segment.first_item);
    reader_ = saved;
  }
  // A segment with no items is dropped, so memory does not grow however often a controller calls.
  if (last.first_item == segment.first_item) segments_.pop_back();
  segments_.push_back(std::move(segment));
  move_to(next_);
}

inline double Schedule::mark(std::uint64_t item) noexcept {
  if (arrival_ == Arrival::fixed) return static_cast<double>(item);
  if (arrival_ == Arrival::poisson) return reader_.position(item);
  return closed_mark_ + static_cast<double>(item - next_);
}

inline double Schedule::mark_at(const RateSegment& segment, const Curve& rate,
                                Nanos time) noexcept {
  return segment.start_mark + rate.integral(to_seconds(time - segment.start));
}

inline const Schedule::RateSegment& Schedule::segment_of(std::uint64_t item) const noexcept {
  if (segments_.back().first_item <= item) [[likely]] {
    return segments_.back();
  }
  return *(std::ranges::upper_bound(segments_, item, {}, &RateSegment::first_item) - 1);
}

inline Nanos Schedule::due(std::uint64_t item) noexcept {
  const RateSegment& segment = segment_of(item);
  if (!segment.rate) return kUnpaced;
  guess_s_ = segment.rate->inverse(mark(item) - segment.start_mark, guess_s_);
  const Nanos offset = to_nanos(guess_s_);
  return offset == kNever ? kNever : segment.start + offset;
}

inline Nanos Schedule::peek_due(std::uint64_t item) {
  if (arrival_ != Arrival::poisson) return due(item);
  const PoissonPoints saved = reader_;
  const Nanos time = due(item);
  reader_ = saved;
  return time;
}

inline std::uint64_t Schedule::due_by(Nanos time) noexcept {
  const RateSegment* segment = &segments_.back();
  std::uint64_t most = kUnlimited;
  if (time < segment->start) {
    const auto after = std::ranges::upper_bound(segments_, time, {}, &RateSegment::start);
    if (after == segments_.begin()) return after->first_item;
    segment = &*(after - 1);
    most = after->first_item;
  }
  if (!segment->rate) return segment->first_item;
  // Due times are rounded to the nearest nanosecond, hence the half.
  const double area = segment->rate->integral(to_seconds(time - segment->start) + 0.5e-9);
  const double reached = (segment->start_mark + area) * (1 + Curve::kTolerance);
  std::uint64_t count = 0;
  if (arrival_ == Arrival::fixed) {
    count = static_cast<std::uint64_t>(reached) + 1;
  } else if (arrival_ == Arrival::poisson) {
    count = counter_.count_to(reached);
  } else {
    count = next_ + (reached >= closed_mark_ ? 1 : 0);
  }
  return std::clamp(count, segment->first_item, most);
}

inline void Schedule::move_to(std::uint64_t item) noexcept {
  next_ = item;
  next_due_ = kStale;
  while (&segments_.front() != &segments_.back() && segments_[1].first_item <= next_)
    segments_.pop_front();
}

inline std::uint64_t Schedule::take_due(Nanos now, Nanos bound, std::uint64_t most,
                                        std::vector<Span>& spans) {
  const std::uint64_t first = next_;
  if (arrival_ == Arrival::closed) {
    spans.push_back({.read = now, .count = 1});
    move_to(first + 1);
    const RateSegment& segment = segments_.back();
    if (segment.rate) closed_mark_ = mark_at(segment, *segment.rate, now) + 1;
    return 1;
  }
  if (arrival_ == Arrival::poisson || most == 1) {
    do {
      const Nanos time = next_due();
      spans.push_back({.read = now, .first_due = time, .last_due = time, .count = 1});
      move_to(next_ + 1);
    } while (next_ - first < most && next_due() != kUnpaced && next_due() <= bound);
    return next_ - first;
  }
  const std::uint64_t end = std::clamp(due_by(bound), first + 1, first + most);
  while (next_ < end) {
    const std::uint64_t stop = segments_.size() > 1 ? std::min(end, segments_[1].first_item) : end;
    Span all{.read = now, .first_due = std::min(next_due(), bound), .count = stop - next_};
    all.last_due = all.count == 1 ? all.first_due : std::min(due(stop - 1), bound);
    add_even_spans(next_, all, spans);
    move_to(stop);
  }
  return end - first;
}

// NOLINTNEXTLINE(misc-no-recursion): the depth is the logarithm of the batch size
inline void Schedule::add_even_spans(std::uint64_t first, Span all, std::vector<Span>& spans) {
  const RateSegment& segment = segments_.front();
  if (all.count <= 2 || !segment.rate || segment.rate->constant()) {
    spans.push_back(all);
    return;
  }
  // Where the rate is monotonic, due time is convex or concave in the index. It then strays from a
  // straight line by at most about twice its error in the middle.
  const std::uint64_t half = all.count / 2;
  const Nanos middle = std::min(due(first + half), all.last_due);
  const double straight = static_cast<double>(all.last_due - all.first_due) *
                          static_cast<double>(half) / static_cast<double>(all.count - 1);
  if (std::abs(static_cast<double>(middle - all.first_due) - straight) <= 1 &&
      segment.rate->monotonic(to_seconds(all.first_due - segment.start),
                              to_seconds(all.last_due - segment.start))) {
    spans.push_back(all);
    return;
  }
  Span left = all;
  left.count = half;
  left.last_due = std::clamp(due(first + half - 1), all.first_due, std::max(all.first_due, middle));
  add_even_spans(first, left, spans);
  all.first_due = middle;
  all.count -= half;
  add_even_spans(first + half, all, spans);
}

inline std::optional<double> Schedule::rate(Nanos time) const noexcept {
  const RateSegment& segment = segments_.back();
  if (!segment.rate) return std::nullopt;
  return segment.rate->value(to_seconds(time - segment.start));
}

inline std::optional<double> Schedule::offered(Nanos from, Nanos to) const noexcept {
  const RateSegment& segment = segments_.back();
  if (!segment.rate) return std::nullopt;
  if (segment.rate->constant()) return segment.rate->integral(to_seconds(to - from));
  return segment.rate->integral(to_seconds(to - segment.start)) -
         segment.rate->integral(to_seconds(from - segment.start));
}

}  // namespace spb::detail
