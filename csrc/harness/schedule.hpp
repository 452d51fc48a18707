// When each item is due. It reads no clock, and holds no item.
#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "harness/curve.hpp"
#include "harness/poisson.hpp"
#include "harness/units.hpp"

namespace spb::detail {

enum class Arrival : std::uint8_t { fixed, poisson, closed };

/// Items read at one moment, whose due times are evenly spaced to within a nanosecond or two.
struct Span {
  Nanos read = 0;
  Nanos first_due = kUnpaced;
  Nanos last_due = kUnpaced;
  std::uint64_t count = 0;
};

/// Each item has a mark on the axis of the rate's integral, and is due when the integral reaches
/// it. Marks are the whole numbers for `fixed`, a Poisson process for `poisson`, and for `closed`
/// one more than the integral at the previous read. The times given to it must never go back.
class Schedule {
 public:
  Schedule(Arrival arrival, std::uint64_t seed, std::optional<Curve> rate);

  /// The rate from `now` on, or none for unpaced. Items that are due already keep their times.
  void change(Nanos now, std::optional<Curve> rate);

  /// The index of the first unread item.
  [[nodiscard]] std::uint64_t next() const noexcept { return next_; }
  /// When that item is due: a time, kNever or kUnpaced.
  [[nodiscard]] Nanos next_due() noexcept {
    if (next_due_ == kStale) next_due_ = due(next_);
    return next_due_;
  }
  /// The same for any unread item, without moving on.
  [[nodiscard]] Nanos peek_due(std::uint64_t item);
  /// How many items, from the first of the stream, have a due time up to `time`.
  [[nodiscard]] std::uint64_t due_by(Nanos time) noexcept;

  /// Reads at `now` the next items that are due by `bound`, at most `most` of them. The next item
  /// must be one. Appends their times to `spans` and returns their number.
  std::uint64_t take_due(Nanos now, Nanos bound, std::uint64_t most, std::vector<Span>& spans);
  void take_unpaced(std::uint64_t count) noexcept { next_ += count; }

  [[nodiscard]] bool runs_dry() const noexcept {
    const std::optional<Curve>& rate = eras_.back().rate;
    return rate && rate->runs_dry();
  }
  [[nodiscard]] Arrival arrival() const noexcept { return arrival_; }
  /// The present rate's value at `time`, and its integral between two times. Empty when unpaced.
  [[nodiscard]] std::optional<double> rate(Nanos time) const noexcept;
  [[nodiscard]] std::optional<double> offered(Nanos from, Nanos to) const noexcept;

 private:
  static constexpr Nanos kStale = -2;
  /// The stretch between two changes of rate.
  struct Era {
    Nanos start;
    std::uint64_t first_item;
    double start_mark;
    std::optional<Curve> rate;
  };

  [[nodiscard]] double mark(std::uint64_t item) noexcept;
  [[nodiscard]] const Era& era_of(std::uint64_t item) const noexcept;
  [[nodiscard]] Nanos due(std::uint64_t item) noexcept;
  [[nodiscard]] static double mark_at(const Era& era, const Curve& rate, Nanos time) noexcept;
  void add_even_spans(std::uint64_t first, Span all, std::vector<Span>& spans);
  void move_to(std::uint64_t item) noexcept;

  Arrival arrival_;
  std::uint64_t next_ = 0;
  Nanos next_due_ = kStale;
  std::deque<Era> eras_;  // from that of the next item on
  double closed_mark_ = 0;
  double guess_s_ = 0;
  PoissonPoints reader_;
  PoissonPoints counter_;
};

}  // namespace spb::detail
