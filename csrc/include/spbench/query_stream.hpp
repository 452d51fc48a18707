// What a window engine drives. Only the harness implements it, so later versions can add to it.
#pragma once

#include <memory>

#include "spbench/query_kernels.hpp"
#include "spbench/stream.hpp"

namespace spb {

/// An engine takes each batch from input(), prepares it, admits it, folds its rows into stages,
/// emits what they close, and retires it. Then it flushes the stages, emits that, and calls end().
///
/// As in a Stream, a call that is `noexcept` keeps the query's error and from then on does nothing,
/// and so do the stages.
class QueryStream : public Interface {
 public:
  struct Admitted {
    Time watermark;  ///< The largest time so far, less the lateness. No later row is before it.
    bool closes;     ///< It has just reached the end of a time window.
  };

  /// For the batches, the settings and the live control. It has no operators.
  [[nodiscard]] virtual Stream& input() noexcept = 0;
  [[nodiscard]] virtual const Windows& windows() const noexcept = 0;
  [[nodiscard]] std::unique_ptr<RowBuffer> make_row_buffer(RowBuffer::Kind kind) const {
    return make_parcel(kind);
  }
  /// The stream owns it. Ask before the first batch.
  [[nodiscard]] virtual WindowStage& make_stage(const StageSpec& spec) = 0;

  /// Maps and filters into `records`, which is empty. Any thread may call it, in any order.
  virtual void prepare(Batch& batch, RowBuffer& records) noexcept = 0;
  /// Settles which records were late. Call it in stream order, from one thread at a time.
  virtual Admitted admit(Batch& batch, RowBuffer& records) noexcept = 0;
  /// Query::number, in stream order.
  void assign_positions(RowBuffer& records) noexcept { number(records); }

  /// An engine with epochs uses these two in place of prepare() and admit(). The first looks only
  /// at times, in stream order. What it returns lasts until the batch is retired.
  virtual std::span<const TimeScan::Advance> scan(Batch& batch) noexcept = 0;
  virtual void prepare(const Batch& batch, const BatchSlice& slice,
                       RowBuffer& records) noexcept = 0;
  /// It has put this watermark into the stream, from which the output delay of results counts.
  virtual void note_watermark(Time watermark) noexcept = 0;
  /// As in Query. The transforms are guarded, as the stages are.
  [[nodiscard]] virtual bool combines() const = 0;
  [[nodiscard]] virtual std::span<const PipelineStep> pipeline() const noexcept = 0;

  /// Writes and records results, from one thread at a time. For count windows, `cause` is the batch
  /// that closed them, which is not yet retired.
  virtual void emit(const RowBuffer& results, BatchHandle cause) noexcept = 0;
  /// Every time window that ends by then has been emitted, so its stamps can go.
  virtual void emitted_to(Time watermark) noexcept = 0;
  /// The batch's items are done with, and count from now. Any thread may call it, in any order.
  virtual void retire(BatchHandle batch) noexcept = 0;
  /// Stops the clock.
  virtual void end() noexcept = 0;

  // The first release's names of make_row_buffer() and assign_positions(). A subclass overrides
  // these.
  [[nodiscard]] virtual std::unique_ptr<RowBuffer> make_parcel(RowBuffer::Kind kind) const = 0;
  virtual void number(RowBuffer& records) noexcept = 0;
};

}  // namespace spb
