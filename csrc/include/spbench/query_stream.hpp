// What a window engine drives. Only the harness implements it, so later versions can add to it.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "spbench/query_kernels.hpp"
#include "spbench/stream.hpp"

namespace spb {

/// Times one instance of a part of an engine, such as an emitter or a lock, so that `explain` can
/// show it beside the query's stages. One thread at a time may be between begin() and end(), and it
/// must call no stage there.
class PartTimer : public Interface {
 public:
  /// Returns the harness's time, which any thread may ask for.
  [[nodiscard]] virtual std::int64_t now() const noexcept = 0;
  /// `waited_since` is the time from which this thread has waited to enter the part, if it has.
  virtual void begin(std::optional<std::int64_t> waited_since) noexcept = 0;
  /// `rows` are those that waited for this call and now go on, if no other thread has them.
  virtual void end(RowBuffer* rows) noexcept = 0;
};

/// Times a scope, unless the timer is null.
class TimedPart {
 public:
  explicit TimedPart(PartTimer* timer, RowBuffer* rows = nullptr) noexcept
      : timer_(timer), rows_(rows) {
    if (timer_ != nullptr) timer_->begin(std::nullopt);
  }
  TimedPart(const TimedPart&) = delete;
  TimedPart& operator=(const TimedPart&) = delete;
  ~TimedPart() {
    if (timer_ != nullptr) timer_->end(rows_);
  }

 private:
  PartTimer* timer_;
  RowBuffer* rows_;
};

/// An engine takes each batch from input(), prepares it, admits it, folds its rows into stages,
/// emits the windows that close, and retires the batch. At the end the engine flushes the stages,
/// emits those results, and calls end().
///
/// As in a Stream, a `noexcept` call keeps any error of the query, and from then on does nothing.
/// The stages behave in the same way.
class QueryStream : public Interface {
 public:
  struct Admitted {
    Time watermark;  ///< The largest time so far, less the lateness. No later row is before it.
    bool closes;     ///< The watermark has just reached the end of a time window.
  };

  /// Returns the stream that has the batches, the settings and the live control. That stream has no
  /// operators.
  [[nodiscard]] virtual Stream& input() noexcept = 0;
  [[nodiscard]] virtual const Windows& windows() const noexcept = 0;
  [[nodiscard]] std::unique_ptr<RowBuffer> make_row_buffer(RowBuffer::Kind kind) const {
    return make_parcel(kind);
  }
  /// Makes a stage, which the stream owns. Call this before the first batch.
  [[nodiscard]] virtual WindowStage& make_stage(const StageSpec& spec) = 0;
  /// Makes a timer, which the stream owns, or returns null if the run's stages are not timed. A
  /// part is `serial` if it would have one timer however many threads the run had. Call this before
  /// the first batch.
  [[nodiscard]] virtual PartTimer* make_timer(const std::string& /*part*/, bool /*serial*/) {
    return nullptr;
  }

  /// Maps and filters the batch into `records`, which must be empty. Any thread may call this, in
  /// any order.
  virtual void prepare(Batch& batch, RowBuffer& records) noexcept = 0;
  /// Returns how far the largest time of a prepared batch is ahead of every admitted record.
  [[nodiscard]] virtual Time lead_of(Batch& /*batch*/) noexcept { return 0; }
  /// Settles which records were late. Call it in stream order, from one thread at a time.
  virtual Admitted admit(Batch& batch, RowBuffer& records) noexcept = 0;
  /// Calls Query::assign_positions. Call it in stream order.
  void assign_positions(RowBuffer& records) noexcept { number(records); }

  /// An engine with epochs uses these two calls in place of the prepare() and admit() above. scan()
  /// looks only at times, and is called in stream order. Its result is valid until the batch is
  /// retired.
  virtual std::span<const TimeScan::Advance> scan(Batch& batch) noexcept = 0;
  virtual void prepare(const Batch& batch, const BatchSlice& slice,
                       RowBuffer& records) noexcept = 0;
  /// Does most of scan()'s work, against the times that are known so far. Any thread may call this,
  /// in any order. If `records` is not null, the stream must have one input, and the whole batch is
  /// also prepared into that buffer.
  virtual void scan_ahead(Batch& /*batch*/, RowBuffer* /*records*/) noexcept {}
  /// After scan(), returns whether the rows of scan_ahead() are right. They are not if an earlier
  /// batch has since made one of the records late.
  [[nodiscard]] virtual bool is_prepared(const Batch& /*batch*/) const noexcept { return false; }
  /// Whether the records come from another process, and so may stop coming at any time.
  [[nodiscard]] virtual bool is_live() const noexcept { return false; }
  /// Tells the harness that the engine has put this watermark into the stream. The output delay of
  /// results counts from this call.
  virtual void note_watermark(Time watermark) noexcept = 0;
  /// These three are as in Query. The transforms keep their errors, as the stages do.
  [[nodiscard]] virtual bool combines() const = 0;
  [[nodiscard]] virtual std::span<const PipelineStep> pipeline() const noexcept = 0;
  [[nodiscard]] virtual bool writes_in_order() const noexcept { return false; }

  /// Writes and records results, from one thread at a time. For count windows, and for a pipeline's
  /// results that needed no watermark, `cause` is the batch that they came from, which must not be
  /// retired yet.
  virtual void emit(const RowBuffer& results, BatchHandle cause) noexcept = 0;
  /// Whether the next two calls may be used in place of emit(). They leave little to the sink.
  [[nodiscard]] virtual bool formats_ahead() const noexcept { return false; }
  /// Merges and formats results into `out`. Any thread may call this. The buffers may be unsorted
  /// if there is one of them and one share. The call is `serial` if the engine could not make
  /// several at once.
  virtual void format(const SortedShare& /*share*/, bool /*serial*/,
                      FormattedResults& /*out*/) noexcept {}
  virtual void emit_formatted(const FormattedResults& /*results*/) noexcept {}
  /// Tells the harness that every time window that ends by `watermark` has been emitted, so that
  /// the harness can drop their stamps.
  virtual void emitted_to(Time watermark) noexcept = 0;
  /// Finishes a batch, whose items count as processed from now. Any thread may call this, in any
  /// order.
  virtual void retire(BatchHandle batch) noexcept = 0;
  /// Stops the clock.
  virtual void end() noexcept = 0;

  // The first release's names of make_row_buffer() and assign_positions(). A subclass overrides
  // these.
  [[nodiscard]] virtual std::unique_ptr<RowBuffer> make_parcel(RowBuffer::Kind kind) const = 0;
  virtual void number(RowBuffer& records) noexcept = 0;
};

}  // namespace spb
