#include "harness/core/batcher.hpp"

#include <string>

#include "spbench/errors.hpp"

namespace spb::detail {
namespace {

[[noreturn]] void refuse_undeliverable() {
  throw InputError(
      "the frequency stays at 0, or too near it, before the last item is due, so the run would "
      "never end. Raise the pattern's min, or limit the run with -duration or fewer -items.");
}

// A read asks for at most this many times the items of the largest one that was timed.
constexpr std::size_t kReadGrowth = 16;
// A read may take this many times as long as expected, and still end within the run's duration.
constexpr double kReadMargin = 4;
constexpr Nanos kBacklogCountGap = 1'000;

}  // namespace

Step Batcher::step(Nanos now, OpenBatch& batch, std::vector<Span>& spans) {
  trace_to(now);
  waited_ = waited(now);  // The last wait may have been cut short.
  wait_end_ = 0;
  if (const std::size_t count = std::exchange(batch.last_count, 0); count != 0) {
    item_read_ns_ = static_cast<double>(now - batch.last_read) / static_cast<double>(count);
    timed_read_items_ = std::max(timed_read_items_, count);
  }
  const std::uint64_t left = limits_.items - schedule_.next();
  if (left == 0) return {};
  const std::size_t size = rule_.size(batch.size == 0 ? now : batch.first_read);
  if (batch.size >= size) return {.action = Step::Action::close};
  const std::size_t remaining = std::min(size - batch.size, left);
  return schedule_.next_due() == kUnpaced ? step_unpaced(now, remaining, batch, spans)
                                          : step_paced(now, remaining, batch, spans);
}

Step Batcher::step_unpaced(Nanos now, std::size_t remaining, OpenBatch& batch,
                           std::vector<Span>& spans) {
  if (now >= limits_.duration) return end_on_time();
  std::size_t count = fitting_in_duration(now, remaining);
  if (rule_.interval() != 0) {
    if (now >= closing_time(batch)) return {.action = Step::Action::close};
    count = std::min(count, next_read_size(now, batch));
  }
  schedule_.take_unpaced(count);
  // A batch that is read in pieces only to keep to the duration has one stamp, as all others do.
  const bool continues =
      rule_.interval() == 0 && batch.size != 0 && spans.back().first_due == kUnpaced;
  if (continues) {
    spans.back().count += count;
  } else {
    spans.push_back({.read = now, .count = count});
  }
  return count_read(now, spans.back().read, count, count == remaining, batch);
}

/// The source cannot be stopped within a read, so a read asks for no more items than are sure to
/// take less than the rest of the run's duration. The first reads are small, to learn their speed.
std::size_t Batcher::fitting_in_duration(Nanos now, std::size_t items) const noexcept {
  if (limits_.duration == kNever || items == 1) return items;
  const std::size_t most = std::clamp<std::size_t>(timed_read_items_ * kReadGrowth, 1, items);
  // A source that wakes late may read an item that was due just before the end.
  const auto left = static_cast<double>(std::max<Nanos>(limits_.duration - now, 0)) / kReadMargin;
  if (item_read_ns_ * static_cast<double>(most) <= left) return most;
  return std::max<std::size_t>(static_cast<std::size_t>(left / item_read_ns_), 1);
}

Nanos Batcher::take_due_item(Nanos now) noexcept {
  const Nanos due = schedule_.next_due();
  if (due > now || due == kUnpaced || now >= limits_.duration || now > row_end_) return kNever;
  schedule_.take_next();
  totals_.last_due = due;
  totals_.lag_end = now - due;
  totals_.lag_max = std::max(totals_.lag_max, totals_.lag_end);
  // Counting the backlog would be a third of an item's cost. Between two counts this close, the
  // backlog can be missed by little more than its own growth in that time.
  if (now >= next_backlog_count_) [[unlikely]] {
    sample_backlog(now, now == due ? 0 : 1);
    next_backlog_count_ = std::max(next_backlog_count_, now + kBacklogCountGap);
  }
  return due;
}

Step Batcher::step_paced(Nanos now, std::size_t remaining, OpenBatch& batch,
                         std::vector<Span>& spans) {
  const Nanos due = schedule_.next_due();
  const Nanos closes = closing_time(batch);
  const bool closed = schedule_.arrival() == Arrival::closed;
  totals_.paced |= !closed;
  if (now >= limits_.duration && (!batch.waited || due >= limits_.duration)) return end_on_time();
  if (now >= closes && (closed || due >= closes)) return {.action = Step::Action::close};
  const Nanos ready = due + coalescing_delay(due, closes, remaining, batch);
  if (ready > now) return wait(now, ready, closes, batch);

  // An interval spans due times, not read times, so batches are the same however fast they drain.
  Nanos bound = std::min({now, limits_.duration - 1, closes - 1});
  if (batch.size == 0 && rule_.interval() != 0) bound = std::min(bound, due + rule_.interval() - 1);
  const bool crosses_warmup = due < limits_.warmup && bound >= limits_.warmup;
  if (crosses_warmup) bound = limits_.warmup - 1;

  if (limits_.warmup != 0 && (closed ? now : due) >= limits_.warmup)
    totals_ = {.paced = totals_.paced};

  const std::size_t most = fitting_in_duration(now, remaining);
  const std::size_t count = schedule_.take_due(now, bound, most, spans);
  if (closed) {
    totals_.closed_slip += now - due;
    totals_.last_due = now;
    return count_read(now, now, count, count == remaining || rule_.automatic(), batch);
  }
  const bool complete =
      count == remaining || (rule_.automatic() && !crosses_warmup && count < most);
  totals_.last_due = spans.back().last_due;
  if (rule_.automatic()) {
    totals_.lag_end = now - due;
  } else if (complete || now >= closes) {
    totals_.lag_end = now - totals_.last_due;
  }
  totals_.lag_max = std::max(totals_.lag_max, totals_.lag_end);
  sample_backlog(now, batch.waited || now == due ? 0 : count);
  return count_read(now, due, count, complete, batch);
}

Nanos Batcher::coalescing_delay(Nanos due, Nanos closes, std::size_t remaining,
                                const OpenBatch& batch) {
  // Each read leaves a span, so reading a huge batch item by item would cost time and memory for
  // each item. Past the batch's first thousand items, a read therefore waits for a thousandth of
  // the time left until the batch closes.
  if (batch.size < 1000 || due == kNever || schedule_.arrival() != Arrival::fixed) return 0;
  const Nanos full = schedule_.peek_due(schedule_.next() + remaining - 1);
  return std::clamp<Nanos>((std::min({full, closes, limits_.duration}) - due) / 1000, 0, 1'000'000);
}

void Batcher::sample_backlog(Nanos now, std::uint64_t just_read) noexcept {
  if (now < next_backlog_count_) return;
  const std::uint64_t unread = just_read + backlog(now);
  totals_.backlog_max = std::max(totals_.backlog_max, unread);
  // Counting far ahead in a Poisson process takes microseconds, which would add to the overload.
  if (unread > 1000 && schedule_.arrival() == Arrival::poisson) next_backlog_count_ = now + 200'000;
}

Step Batcher::wait(Nanos now, Nanos due, Nanos closes, OpenBatch& batch) {
  if (rule_.automatic() && batch.size != 0) return {.action = Step::Action::close};
  if (due == kNever && limits_.duration == kNever) refuse_undeliverable();
  batch.waited = true;
  totals_.lag_end = 0;
  const bool last = batch.size == 0 && due >= limits_.duration;
  wait_end_ = std::min({due, closes, limits_.duration});
  waited_ += wait_end_ - now;
  return {.action = last ? Step::Action::wait_for_end : Step::Action::wait, .until = wait_end_};
}

Step Batcher::end_on_time() {
  timed_end_ = limits_.duration;
  if (const Nanos due = schedule_.next_due();
      schedule_.arrival() == Arrival::closed && due != kUnpaced) {
    totals_.closed_slip += std::max<Nanos>(limits_.duration - due, 0);
  }
  totals_.backlog_end = backlog(limits_.duration);
  totals_.backlog_max = std::max(totals_.backlog_max, totals_.backlog_end);
  if (totals_.backlog_end != 0) {
    // The final lag is that of the batch that would have come next, if all of its items are due.
    const std::uint64_t size = rule_.automatic() ? 1 : rule_.size(limits_.duration);
    Nanos complete =
        size <= totals_.backlog_end ? schedule_.peek_due(schedule_.next() + size - 1) : kNever;
    if (rule_.interval() != 0)
      complete = std::min(complete, schedule_.next_due() + rule_.interval());
    if (complete < limits_.duration) totals_.lag_end = limits_.duration - complete;
    totals_.lag_max = std::max(totals_.lag_max, totals_.lag_end);
  }
  return {};
}

std::size_t Batcher::next_read_size(Nanos now, OpenBatch& batch) const noexcept {
  // Unpaced reads double in size while they are quick, so the interval is kept to 1% with few clock
  // reads.
  if (batch.size != 0 && now - batch.last_read < rule_.interval() / 200) {
    batch.read_size = std::min(batch.read_size * 2, kMaxBatchSize);
  }
  return batch.read_size;
}

std::uint64_t Batcher::backlog(Nanos time) noexcept {
  time = std::min(time, limits_.duration - 1);
  const Nanos due = schedule_.next_due();
  if (due == kUnpaced || due > time || schedule_.arrival() == Arrival::closed) return 0;
  const std::uint64_t next = schedule_.next();
  const std::uint64_t arrived = std::min(std::max(schedule_.due_by(time), next + 1), limits_.items);
  return arrived > next ? arrived - next : 0;
}

FastPathQuota Batcher::fast_path_quota(Nanos now) noexcept {
  if (rule_.interval() != 0 || rule_.varies() || limits_.warmup != 0) return {};
  const std::size_t size = rule_.size(now);
  FastPathQuota quota{.until = limits_.duration,
                      .size = size,
                      .batches = (limits_.items - schedule_.next()) / size,
                      .paced = schedule_.next_due() != kUnpaced};
  if (quota.paced) {
    const bool plain = size == 1 && totals_.paced && schedule_.arrival() != Arrival::closed;
    return plain ? quota : FastPathQuota{};
  }
  if (fitting_in_duration(now, size) < size) return {};
  if (size > 1 && quota.until != kNever)
    quota.until -= static_cast<Nanos>(kReadMargin * item_read_ns_ * static_cast<double>(size));
  return quota;
}

void Batcher::check_deliverable() {
  if (limits_.duration != kNever || limits_.items == kUnlimited) return;
  if (limits_.items <= schedule_.next()) return;
  // Finding a Poisson point means walking to it, so a point that is far away is checked only when
  // it is next.
  const bool far = !schedule_.runs_dry() || limits_.items - schedule_.next() > 100'000'000;
  if (schedule_.arrival() == Arrival::poisson && far) return;
  if (schedule_.peek_due(limits_.items - 1) == kNever) refuse_undeliverable();
}

void Batcher::check_warmup() {
  if (limits_.items == kUnlimited || limits_.items == 0 || schedule_.arrival() != Arrival::fixed)
    return;
  const Nanos last = schedule_.peek_due(limits_.items - 1);
  if (last != kUnpaced && last < limits_.warmup) {
    throw InputError("all " + std::to_string(limits_.items) +
                     " items are due within the warm-up, so nothing would be measured. Shorten "
                     "-warmup, or raise -items.");
  }
}

void Batcher::change_rate(Nanos now, std::optional<Curve> rate) {
  trace_to(now);
  count_offered(now);
  if (!rate || rate->constant()) {  // This common case cannot fail, so it needs no copy to restore.
    schedule_.change(now, std::move(rate));
    return;
  }
  Schedule before = schedule_;
  schedule_.change(now, std::move(rate));
  try {
    check_deliverable();
  } catch (const InputError&) {
    schedule_ = std::move(before);
    throw;
  }
}

void Batcher::count_offered(Nanos until) noexcept {
  if (until <= offered_until_) return;
  if (const auto items = schedule_.offered(offered_until_, until)) {
    offered_items_ += *items;
    offered_time_ += until - offered_until_;
  }
  offered_until_ = until;
}

void Batcher::close_row(Nanos end) {
  count_offered(end);
  ArrivalRow row;
  if (offered_time_ != 0) row.target_frequency = offered_items_ / to_seconds(offered_time_);
  // An item that is due just as the interval ends belongs to the next one.
  const std::uint64_t unread = backlog(end - 1);
  if (schedule_.arrival() != Arrival::closed && (offered_time_ != 0 || unread != 0)) {
    row.backlog = unread;
    totals_.backlog_max = std::max(totals_.backlog_max, unread);
  }
  rows_.push_back(row);
  offered_items_ = 0;
  offered_time_ = 0;
  row_end_ += limits_.trace_interval;
}

}  // namespace spb::detail
