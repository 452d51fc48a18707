// The transforms of pipeline.hpp that need no windows.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "spbench/detail/rows.hpp"
#include "spbench/transform.hpp"

namespace spb {

/// The callback through which a user's own transform emits values.
template <class Value>
class Emit {
 public:
  explicit Emit(RowBuffer& rows) : rows_(&detail::Rows<detail::NoKey, Value>::of(rows)) {}
  /// `time` must not be before any watermark that the transform has returned.
  void operator()(Value value, Time time) {
    rows_->emplace_back(RowHeader{.hash = 0, .at = time, .item = item_}, detail::NoKey{},
                        std::move(value));
  }

  /// The latency of the next values counts from the record with this index in its batch.
  void set_cause(std::uint32_t item) noexcept { item_ = item; }

 private:
  detail::Rows<detail::NoKey, Value>::List* rows_;
  std::uint32_t item_ = RowHeader::kNoItem;
};

namespace detail {

template <class Value>
using Plain = Rows<NoKey, Value>;

/// Calls `fill` with a new row buffer, and emits the buffer unless it stays empty.
template <class Out, class Fill>
void emit_rows(Call& call, Time length, Fill fill) {
  auto rows = std::make_shared<Out>();
  rows->length = length;
  fill(*rows);
  if (rows->headers().size() != 0) call.out.push_back({.rows = std::move(rows), .present = {}});
}

/// Calls `each` with every row of the kind `In`, and with the list of `Out` rows to append to.
template <class In, class Out, class Each>
class RowByRow final : public Transform {
 public:
  /// `length` replaces that of the rows' windows.
  explicit RowByRow(Each each, std::optional<Time> length = std::nullopt)
      : each_(std::move(each)), length_(length) {}

  [[nodiscard]] bool needs_watermarks() const noexcept override { return false; }
  void process(const Bundle& bundle, Call& call) override {
    const auto& rows = In::of(std::as_const(*bundle.rows));
    emit_rows<Out>(call, length_.value_or(bundle.rows->length), [&](RowBuffer& buffer) {
      auto& out = Out::of(buffer);
      out.reserve(
          std::max(rows.size(), usual_size_.load(std::memory_order_relaxed) * rows.size() / 16));
      bundle.for_each(rows.size(), [&](std::size_t place) { each_(rows[place], out); });
      if (!rows.empty())
        usual_size_.store(std::min<std::size_t>(20 * out.size() / rows.size(), 1000),
                          std::memory_order_relaxed);
    });
  }

 private:
  Each each_;
  std::optional<Time> length_;
  // The usual number of output rows for an input row, in sixteenths, with some to spare.
  std::atomic<std::size_t> usual_size_{0};
};

template <class Value, class Keep>
class FilterTransform final : public Transform {
 public:
  explicit FilterTransform(Keep keep) : keep_(std::move(keep)) {}

  [[nodiscard]] bool needs_watermarks() const noexcept override { return false; }
  void process(const Bundle& bundle, Call& call) override {
    const auto& rows = Plain<Value>::of(std::as_const(*bundle.rows));
    std::vector<std::uint64_t> kept((rows.size() + 63) / 64);
    bundle.for_each(rows.size(), [&](std::size_t place) {
      kept[place / 64] |= std::uint64_t{static_cast<bool>(std::invoke(keep_, rows[place].value))}
                          << (place % 64);
    });
    call.out.push_back({.rows = bundle.rows, .present = std::move(kept)});
  }

 private:
  Keep keep_;
};

class UnionTransform final : public Transform {
 public:
  [[nodiscard]] bool needs_watermarks() const noexcept override { return false; }
  void process(const Bundle& bundle, Call& call) override { call.out.push_back(bundle); }
};

/// Runs a user's transform, which has the StreamBox paper's two callbacks.
template <class In, class Out, class Callbacks>
class CustomTransform final : public Transform {
 public:
  CustomTransform(const std::string& name, Callbacks callbacks, Time length)
      : label_("the transform " + name), callbacks_(std::move(callbacks)), length_(length) {}

  void process(const Bundle& bundle, Call& call) override {
    const auto& rows = Plain<In>::of(std::as_const(*bundle.rows));
    with_emit(call, [&](Emit<Out>& emit) {
      bundle.for_each(rows.size(), [&](std::size_t place) {
        emit.set_cause(rows[place].item);
        callbacks_.process_record(rows[place].value, rows[place].at, emit);
      });
    });
  }

  Closing begin_closing(Time watermark) override {
    Time passed = 0;
    with_emit(flushed_,
              [&](Emit<Out>& emit) { passed = callbacks_.process_watermark(watermark, emit); });
    if (watermark == kEndOfTime) passed = watermark;
    if (passed > watermark)
      throw WrongOutput(label_ + ": its watermark " + std::to_string(passed) +
                        " is ahead of its input's, " + std::to_string(watermark));
    if (passed < passed_)
      throw WrongOutput(label_ + ": its watermark went back from " + std::to_string(passed_) +
                        " to " + std::to_string(passed));
    passed_ = passed;
    return {.watermark = std::max(passed, -kMaxTime), .tasks = flushed_.out.size()};
  }
  void close(std::size_t /*task*/, Time /*watermark*/, Call& call) override {
    call.out = std::exchange(flushed_.out, {});
  }

 private:
  template <class Use>
  void with_emit(Call& call, Use use) {
    std::unique_lock lock(mutex_, std::defer_lock);
    if constexpr (!requires { requires Callbacks::kThreadSafe; }) lock.lock();
    const Time passed = passed_;
    emit_rows<Plain<Out>>(call, length_, [&](RowBuffer& rows) {
      Emit<Out> emit(rows);
      use(emit);
      for (const auto& row : Plain<Out>::of(rows)) {
        if (row.at < passed) {
          throw WrongOutput(label_ + ": it emitted the time " + std::to_string(row.at) +
                            " after the watermark " + std::to_string(passed));
        }
        if (row.at <= -kMaxTime || row.at >= kMaxTime)
          throw InputError("a record's time is beyond 2^62");
      }
    });
  }

  std::string label_;
  Callbacks callbacks_;
  Time length_;
  std::mutex mutex_;
  std::atomic<Time> passed_{kStartOfTime};
  Call flushed_;
};

}  // namespace detail
}  // namespace spb
