// Where a query's records come from. A record is any type with a member `Time time`.
#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "spbench/application.hpp"
#include "spbench/numa.hpp"
#include "spbench/windows.hpp"

namespace spb {

template <class T>
concept Timed = std::same_as<decltype(T::time), Time>;

/// Makes the records of a stream whose every record follows from its position. Several threads may
/// call this at once.
template <Timed Record>
class RecordMaker : public Interface {
 public:
  virtual void make(std::uint64_t first, std::size_t count, std::vector<Record>& out) const = 0;
};

/// A batch's records: those of `runs`, then those of `owned`, and then those of make_later().
template <Timed Record>
struct Records final : Payload {
  struct Run {
    std::span<const Record> records;  ///< The source keeps this memory alive.
    Time shift;                       ///< This is added to the time of each record.
  };
  std::vector<Run> runs;
  std::vector<Record> owned;
  /// This keeps alive whatever the records point into.
  std::vector<std::shared_ptr<const void>> kept;

  /// Calls `use` with each run of the records from index `from` up to index `to`, and with the
  /// run's shift. The first call for a batch must end before another thread makes one.
  template <class Use>
  void for_each_run(std::size_t from, std::size_t to, Use use) const {
    const auto take = [&](std::span<const Record> all, Time shift) {
      const std::size_t first = std::min(from, all.size());
      const std::size_t last = std::min(to, all.size());
      if (first != last) use(all.subspan(first, last - first), shift);
      from -= first;
      to -= last;
    };
    for (const Run& run : runs) take(run.records, run.shift);
    take(owned, 0);
    if (unmade_ != 0) maker_->make(first_unmade_, std::exchange(unmade_, 0), made_);
    take(made_, 0);
  }

  /// Gives a source the batch's records to append to. They are cleared first if the batch is new.
  static Records& to_fill(const Batch& batch) {
    auto& records = batch.payload<Records>();
    if (batch.size() == 0) {
      records.runs.clear();
      records.owned.clear();
      records.kept.clear();
      records.made_.clear();
      records.unmade_ = 0;
    }
    return records;
  }
  void refer_to(std::span<const Record> more, Time shift) {
    if (!runs.empty() && runs.back().shift == shift &&
        std::to_address(runs.back().records.end()) == more.data()) {
      runs.back().records = {runs.back().records.data(), runs.back().records.size() + more.size()};
    } else {
      runs.push_back({.records = more, .shift = shift});
    }
  }
  /// Adds records that are made by the thread that first uses them, and so not in the source, which
  /// only one thread at a time can be in. A batch's positions must be consecutive.
  void make_later(const RecordMaker<Record>& maker, std::uint64_t first, std::size_t count) {
    maker_ = &maker;
    if (unmade_ == 0) first_unmade_ = first;
    unmade_ += count;
  }

 private:
  const RecordMaker<Record>* maker_ = nullptr;
  std::uint64_t first_unmade_ = 0;
  mutable std::size_t unmade_ = 0;
  mutable std::vector<Record> made_;
};

/// A source whose payloads are Records<Record>.
template <Timed Record>
class RecordSource : public BatchSource {
 public:
  [[nodiscard]] virtual Remarks remarks() const { return {}; }
};

namespace detail {

/// Returns the record as a user's function sees it, with the time that it has in this pass over the
/// input.
template <Timed Record>
Record at_time(Record record, Time time) {
  record.time = time;
  return record;
}

inline Time shifted(Time shift, Time by) {
  if (__builtin_add_overflow(shift, by, &shift) || shift >= kMaxTime) {
    throw InputError("the input's times pass 2^62 as it loops. Ask for fewer items.");
  }
  return shift;
}

template <Timed Record>
class Generated final : public RecordSource<Record> {
 public:
  Generated(std::vector<Record> buffer, Time span, const Setup& setup)
      : buffer_(std::move(buffer)),
        copies_(buffer_, setup.copies_input_to_nodes),
        span_(span),
        length_(setup.input_items),
        left_(length_) {}

  ReadResult read(Batch& batch, std::size_t count) override {
    auto& records = Records<Record>::to_fill(batch);
    count = std::min<std::uint64_t>(count, left_);
    for (std::size_t wanted = count; wanted != 0;) {
      const std::size_t taken = std::min(wanted, buffer_.size() - next_);
      records.refer_to(copies_.local().subspan(next_, taken), shift_);
      wanted -= taken;
      next_ += taken;
      if (next_ != buffer_.size()) continue;
      next_ = 0;
      shift_ = shifted(shift_, span_);
    }
    left_ -= count;
    return {.items = count, .bytes = count * sizeof(Record), .end = left_ == 0};
  }
  void rewind() override { left_ = length_; }
  [[nodiscard]] std::optional<std::uint64_t> length() const override { return length_; }

 private:
  std::vector<Record> buffer_;
  NodeCopies<Record> copies_;
  Time span_;
  std::uint64_t length_;
  std::uint64_t left_;
  std::size_t next_ = 0;
  Time shift_ = 0;
};

template <Timed Record, class Reader>
class Read final : public RecordSource<Record> {
 public:
  Read(Reader reader, bool in_memory) : reader_(std::move(reader)), in_memory_(in_memory) {
    for (advance(); in_memory && ahead_bytes_ != 0; advance()) {
      loaded_.push_back(std::move(ahead_));
      offsets_.push_back(offsets_.back() + ahead_bytes_);
    }
  }

  ReadResult read(Batch& batch, std::size_t count) override {
    auto& records = Records<Record>::to_fill(batch);
    if (in_memory_) {
      count = std::min(count, loaded_.size() - next_);
      records.refer_to(std::span(loaded_).subspan(next_, count), shift_);
      next_ += count;
      return {.items = count,
              .bytes = offsets_[next_] - offsets_[next_ - count],
              .end = next_ == loaded_.size()};
    }
    ReadResult result;
    for (; result.items < count && ahead_bytes_ != 0; ++result.items, advance()) {
      records.owned.emplace_back(std::move(ahead_)).time += shift_;
      result.bytes += ahead_bytes_;
    }
    result.end = ahead_bytes_ == 0;
    return result;
  }
  void rewind() override {
    shift_ = shifted(shift_, most_ - least_ + 1);
    next_ = 0;
    if (in_memory_) return;
    reader_.rewind();
    advance();
  }
  [[nodiscard]] std::optional<std::uint64_t> length() const override {
    return in_memory_ ? std::optional(loaded_.size()) : std::nullopt;
  }
  [[nodiscard]] Remarks remarks() const override {
    if constexpr (requires { reader_.remarks(); }) {
      return reader_.remarks();
    } else {
      return {};
    }
  }

 private:
  void advance() {
    ahead_bytes_ = reader_.read(ahead_);
    if (ahead_bytes_ == 0) return;
    if (ahead_.time <= -kMaxTime || ahead_.time >= kMaxTime)
      throw InputError("a record's time is beyond 2^62");
    least_ = std::min(least_, ahead_.time);
    most_ = std::max(most_, ahead_.time);
  }

  Reader reader_;
  bool in_memory_;
  Record ahead_{};  // Reading one record ahead lets the last record report the end.
  std::size_t ahead_bytes_ = 0;
  std::vector<Record> loaded_;
  std::vector<std::uint64_t> offsets_{0};
  std::size_t next_ = 0;
  Time least_ = kEndOfTime;
  Time most_ = kStartOfTime;
  Time shift_ = 0;
};

}  // namespace detail

/// Computes event time from a record's position, by the parameters `event_rate`, `early` and
/// `early_ms`.
class EventClock {
 public:
  explicit EventClock(const Setup& setup)
      : rate_(static_cast<std::uint64_t>(setup.params.integer("event_rate"))),
        early_(static_cast<std::uint64_t>(setup.params.number("early") * 0x1p53)),
        early_ms_(setup.params.integer("early_ms")),
        salt_(mix(~setup.seed)) {}

  [[nodiscard]] Time on_time(std::uint64_t position) const noexcept {
    return static_cast<Time>(position * 1000 / rate_);
  }
  [[nodiscard]] Time of(std::uint64_t position) const noexcept {
    // This uses a sign bit, because GCC makes a branch of a comparison, and no predictor can learn
    // this branch.
    const std::uint64_t is_early = ((mix(salt_ + position) >> 11U) - early_) >> 63U;
    return on_time(position) + (static_cast<Time>(is_early) * early_ms_);
  }
  /// Returns the smallest number of records that takes a whole number of milliseconds.
  [[nodiscard]] std::uint64_t period() const noexcept {
    return rate_ / std::gcd(rate_, std::uint64_t{1000});
  }

 private:
  std::uint64_t rate_;
  std::uint64_t early_;
  Time early_ms_;
  std::uint64_t salt_;
};

/// Returns how many generated records one window holds. A query whose answer changes if records
/// repeat needs a buffer of that many.
inline std::uint64_t records_in_a_window(const Setup& setup) {
  const Windows windows = Windows::of(setup.params);
  const double each = windows.by_count ? 1 : setup.params.number("event_rate") / 1000;
  return static_cast<std::uint64_t>(
      std::min(std::ceil(static_cast<double>(windows.window) * each), 1e18));
}

/// Makes a source that cycles through a buffer of records, while event time keeps advancing.
/// `make(position)` gives each record, and an EventClock gives its time. The buffer spans whole
/// milliseconds, and holds at least `buffer_items` records, or as many as the run reads if that is
/// fewer.
template <class Make, Timed Record = std::invoke_result_t<Make&, std::uint64_t>>
std::unique_ptr<RecordSource<Record>> generate(const Setup& setup, std::uint64_t buffer_items,
                                               Make make) {
  constexpr std::uint64_t kMaxBytes = 4'000'000'000;
  const EventClock clock(setup);
  if (clock.period() > 10'000'000)
    throw InputError("-param event_rate: above 10,000,000 it must be a multiple of 1,000");
  buffer_items = (buffer_items + clock.period() - 1) / clock.period() * clock.period();
  buffer_items = std::max<std::uint64_t>(std::min(buffer_items, setup.most_items), 1);
  if (buffer_items > kMaxBytes / sizeof(Record)) {
    throw InputError("it needs " + std::to_string(buffer_items) +
                     " generated records in memory, which take over 4 GB. Shorten the window, or "
                     "lower event_rate or -items.");
  }
  std::vector<Record> buffer;
  buffer.reserve(buffer_items);
  for (std::uint64_t position = 0; position < buffer_items; ++position) {
    buffer.emplace_back(make(position)).time = clock.of(position);
  }
  return std::make_unique<detail::Generated<Record>>(std::move(buffer), clock.on_time(buffer_items),
                                                     setup);
}

/// Makes a source from `reader`, which has `rewind()` and `std::size_t read(Record&)`. read()
/// returns the record's size in bytes, or 0 at the end. The reader may also have `remarks()`. Each
/// pass over the input starts just after the largest time of the pass before.
template <Timed Record, class Reader>
std::unique_ptr<RecordSource<Record>> read_records(const Setup& setup, Reader reader) {
  return std::make_unique<detail::Read<Record, Reader>>(std::move(reader), setup.in_memory);
}

}  // namespace spb
