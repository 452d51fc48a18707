// Decides, at each moment, what the source does next. The batcher reads no clock and takes no lock.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "harness/core/batch_rule.hpp"
#include "spbench/detail/schedule.hpp"
#include "spbench/detail/units.hpp"

namespace spb::detail {

struct Limits {
  std::uint64_t items = kUnlimited;
  Nanos duration = kNever;
  Nanos warmup = 0;
  Nanos trace_interval = 250'000'000;
};

/// The source's half of a trace row.
struct ArrivalRow {
  std::optional<double> target_frequency;  // The mean target rate over the interval.
  std::optional<std::uint64_t> backlog;    // The backlog at the end of the interval.
};

/// How well the source kept up, past the warm-up.
/// A batch's lag is how long it stayed unread once it was complete.
struct ArrivalTotals {
  bool paced = false;  // The stream was paced with open arrivals at some time.
  std::uint64_t backlog_max = 0;
  std::uint64_t backlog_end = 0;
  Nanos lag_max = 0;
  Nanos lag_end = 0;
  Nanos last_due = 0;
  Nanos closed_slip = 0;  // The total time by which closed arrivals were read late.
};

/// The batch being filled.
struct OpenBatch {
  std::size_t size = 0;
  std::size_t warmup_items = 0;  // The warm-up items are the first in the batch.
  // The due time of the batch's first item, or its read time if it has no due time.
  Nanos opened = 0;
  Nanos first_read = 0;
  Nanos last_read = 0;
  std::size_t read_size = 1;
  std::size_t last_count = 0;  // The last step read this many items at `last_read`, or else waited.
  bool waited = false;  // The source was idle until now, so any lateness is the harness's own.
};

struct Step {
  enum class Action : std::uint8_t {
    read,            // Read `count` items, and ask again.
    read_and_close,  // Read `count` items, which complete the batch.
    wait,            // Wait until `until`, and ask again.
    wait_for_end,    // Wait likewise. No further item is due before the run's duration is over.
    close,
    end,  // Close the batch if it holds anything. No item follows.
  };
  Action action = Action::end;
  bool measured = true;  // The items to read are past the warm-up.
  std::size_t count = 0;
  Nanos until = 0;
};

/// Lets the source take a short path, in the cases in which the harness's own cost matters most: a
/// fixed size, past the warm-up. Unpaced, the source reads whole batches without asking the
/// batcher. Paced, in batches of one item, it asks only Batcher::take_due_item().
struct FastPathQuota {
  Nanos until = 0;
  std::size_t size = 0;
  std::uint64_t batches = 0;
  bool paced = false;
};

class Batcher {
 public:
  Batcher(Schedule schedule, BatchRule rule, const Limits& limits)
      : rule_(std::move(rule)),
        limits_(limits),
        row_end_(limits.trace_interval),
        schedule_(std::move(schedule)) {}

  /// Decides the source's next step. Any items to read are counted as read at `now`, and their
  /// times are appended to `spans`. Throws InputError if the next item will never be due.
  Step step(Nanos now, OpenBatch& batch, std::vector<Span>& spans);

  /// Returns the quota that follows the last step, which was at `now`. Any change of rate or rule
  /// ends the quota.
  [[nodiscard]] FastPathQuota fast_path_quota(Nanos now) noexcept;
  /// Counts the next item as read at `now`, in a batch of its own, and returns its due time.
  /// Returns kNever if the item is not due yet, or if anything else calls for a whole step.
  Nanos take_due_item(Nanos now) noexcept;
  /// Takes the total number of items read on the fast path so far. These items are no part of the
  /// schedule, so an item that is read just as the rate changes does not disturb the schedule.
  void count_fast_path_items(std::uint64_t fast_path_items) noexcept {
    const std::uint64_t more = fast_path_items - std::exchange(fast_path_items_, fast_path_items);
    if (limits_.items != kUnlimited) limits_.items -= more;
  }

  /// Call this when the input has ended, perhaps short of what the last step asked for.
  void end_input() noexcept { limits_.items = schedule_.next(); }
  /// Throws InputError, and changes nothing, if the new rate can never deliver the items left.
  void change_rate(Nanos now, std::optional<Curve> rate);
  /// Throws InputError if the schedule can never deliver the items left.
  void check_deliverable();
  /// Throws InputError if every item is known to be due within the warm-up.
  void check_warmup();

  [[nodiscard]] BatchRule& rule() noexcept { return rule_; }
  [[nodiscard]] const Schedule& schedule() const noexcept { return schedule_; }
  [[nodiscard]] std::uint64_t backlog(Nanos time) noexcept;
  [[nodiscard]] const ArrivalTotals& totals() const noexcept { return totals_; }
  /// How long the source has waited for arrivals, by `now`.
  [[nodiscard]] Nanos waited(Nanos now) const noexcept {
    return waited_ - std::max<Nanos>(wait_end_ - now, 0);
  }
  /// Returns how long the source would wait from `now` for the next item, or for the end.
  [[nodiscard]] Nanos until_due(Nanos now) noexcept {
    if (schedule_.next() == limits_.items) return 0;
    return std::max<Nanos>(std::min(schedule_.next_due(), limits_.duration) - now, 0);
  }
  /// Returns the run's duration if that is what ended the stream, and 0 otherwise.
  [[nodiscard]] Nanos timed_end() const noexcept { return timed_end_; }

  /// Closes the trace intervals that ended before `now`.
  void trace_to(Nanos now) {
    while (now > row_end_) [[unlikely]] {
      close_row(row_end_);
    }
  }
  /// Closes the present interval at `end`.
  void close_row(Nanos end);
  [[nodiscard]] std::vector<ArrivalRow> take_rows() { return std::exchange(rows_, {}); }

 private:
  Step step_unpaced(Nanos now, std::size_t remaining, OpenBatch& batch, std::vector<Span>& spans);
  Step step_paced(Nanos now, std::size_t remaining, OpenBatch& batch, std::vector<Span>& spans);
  Step wait(Nanos now, Nanos due, Nanos closes, OpenBatch& batch);
  Step end_on_time();
  Nanos coalescing_delay(Nanos due, Nanos closes, std::size_t remaining, const OpenBatch& batch);
  void sample_backlog(Nanos now, std::uint64_t just_read) noexcept;
  void count_offered(Nanos until) noexcept;
  [[nodiscard]] std::size_t fitting_in_duration(Nanos now, std::size_t items) const noexcept;
  [[nodiscard]] std::size_t next_read_size(Nanos now, OpenBatch& batch) const noexcept;

  [[nodiscard]] Nanos closing_time(const OpenBatch& batch) const noexcept {
    return batch.size != 0 && rule_.interval() != 0 ? batch.opened + rule_.interval() : kNever;
  }

  Step count_read(Nanos now, Nanos due, std::size_t count, bool complete,
                  OpenBatch& batch) noexcept {
    if (batch.size == 0) {
      batch.opened = due;
      batch.first_read = now;
    }
    batch.size += count;
    batch.last_read = now;
    batch.last_count = count;
    batch.waited = false;
    if (due >= limits_.warmup) {
      limits_.warmup = 0;  // The warm-up stays over, whatever a change of rate does to due times.
    } else {
      batch.warmup_items += count;
    }
    return {.action = complete ? Step::Action::read_and_close : Step::Action::read,
            .measured = limits_.warmup == 0,
            .count = count};
  }

  std::uint64_t fast_path_items_ = 0;
  BatchRule rule_;
  Limits limits_;
  Nanos row_end_;
  Schedule schedule_;
  ArrivalTotals totals_;
  Nanos timed_end_ = 0;
  std::size_t timed_read_items_ = 0;  // The largest read that was timed had this many items.
  double item_read_ns_ = 0;           // Each item of the latest timed read took this long.
  Nanos waited_ = 0;  // This includes the whole of the last wait, which may not be over yet.
  Nanos wait_end_ = 0;
  Nanos next_backlog_count_ = 0;
  Nanos offered_until_ = 0;  // These three accumulate the target rate of the present trace row.
  Nanos offered_time_ = 0;
  double offered_items_ = 0;
  std::vector<ArrivalRow> rows_;
};

}  // namespace spb::detail
