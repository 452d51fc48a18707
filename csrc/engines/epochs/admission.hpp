// Bounds the batches in flight, and hands those that evaluators have read to the ingress, in order.
// It takes no lock.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "engines/epochs/ingress.hpp"
#include "spbench/query_stream.hpp"

namespace spb::ppis::epochs {

struct ReadBatch {
  BatchHandle batch;                // It is empty at the end of the stream.
  std::shared_ptr<RowBuffer> rows;  // This is null unless the batch was prepared ahead.
  EvaluatorPosition reader;
};

class Admission {
 public:
  /// With `holds_epochs`, any number of batches may be in flight.
  Admission(QueryStream& stream, Containers& containers, std::size_t inputs, bool holds_epochs)
      : stream_(&stream),
        containers_(&containers),
        epoch_records_(static_cast<std::uint64_t>(settings().params.integer("epoch_records"))),
        most_batches_(holds_epochs ? SIZE_MAX : settings().queue.value_or(1) * settings().nthreads),
        ingress_(containers, inputs, epoch_records_, stream.windows().lateness,
                 stream.pipeline().empty() && !stream.windows().by_count
                     ? kMaxSlides * stream.windows().slide
                     : kEndOfTime) {}

  [[nodiscard]] const Ingress& ingress() const noexcept { return ingress_; }
  [[nodiscard]] bool has_ended() const noexcept { return ended_; }

  [[nodiscard]] bool has_room() const {
    if (in_flight_ >= most_batches_) return false;
    std::uint64_t oldest = ingress_.items();
    for (const Stage& stage : containers_->stages()) {
      for (const Stage::Input& input : stage.inputs) {
        if (!input.ordered.empty()) oldest = std::min(oldest, input.ordered.front()->end_item);
      }
    }
    return !ingress_.is_far_past(oldest) &&
           ingress_.items() - oldest < std::max(epoch_records_, kMinLead);
  }

  /// Each call must be followed by one of add(), with what was read, if anything was.
  void reserve() noexcept {
    ++in_flight_;
    ++reserved_;
  }

  /// Batches that need no more work are appended to `to_retire`.
  void add(std::optional<ReadBatch> read, std::vector<BatchHandle>& to_retire) {
    --reserved_;
    if (read && read->batch) {
      const auto later = [](const ReadBatch& each) { return ~each.batch.sequence(); };
      early_.insert(std::ranges::upper_bound(early_, later(*read), {}, later), std::move(*read));
      for (; !early_.empty() && early_.back().batch.sequence() == admitted_; early_.pop_back())
        admit(early_.back(), to_retire);
    } else {
      --in_flight_;
      is_exhausted_ = is_exhausted_ || read;
    }
    if (is_exhausted_ && reserved_ == 0 && !std::exchange(ended_, true)) ingress_.end();
  }

  void drop_reference(BatchReference& batch_ref, std::vector<BatchHandle>& to_retire) {
    if (--batch_ref.references != 0) return;
    to_retire.push_back(batch_ref.batch);
    free_batch_refs_.push_back(&batch_ref);
    --in_flight_;
  }

 private:
  // The ingress waits once it is this many records, or one epoch if that is more, ahead of the
  // oldest ended epoch that is still being processed.
  static constexpr std::uint64_t kMinLead = 1'000'000;
  static constexpr Time kMaxSlides = 1000;  // An epoch of a query spans at most this many slides.

  [[nodiscard]] const Settings& settings() const noexcept { return stream_->input().settings(); }

  void admit(ReadBatch& read, std::vector<BatchHandle>& to_retire) {
    ++admitted_;
    if (free_batch_refs_.empty()) free_batch_refs_.push_back(&batch_refs_.emplace_back());
    BatchReference& batch_ref = *free_batch_refs_.back() = {.batch = read.batch, .references = 1};
    free_batch_refs_.pop_back();
    const std::span<const TimeScan::Advance> advances = stream_->scan(*read.batch);
    if (!stream_->is_prepared(*read.batch)) read.rows = nullptr;
    const auto on_watermark = [this](Time watermark) { stream_->note_watermark(watermark); };
    ingress_.add({.batch_ref = &batch_ref, .rows = std::move(read.rows), .reader = read.reader},
                 advances, on_watermark);
    // No further record may come for a long time, and no result must wait for one.
    if (stream_->is_live()) ingress_.end_epochs(on_watermark);
    drop_reference(batch_ref, to_retire);
  }

  QueryStream* stream_;
  Containers* containers_;
  std::uint64_t epoch_records_;
  std::size_t most_batches_;
  std::size_t in_flight_ = 0;  // This counts the reserved batches too.
  std::size_t reserved_ = 0;
  std::uint64_t admitted_ = 0;
  bool is_exhausted_ = false;
  bool ended_ = false;
  std::vector<ReadBatch> early_;  // These wait for an earlier batch. The oldest is the last.
  std::vector<BatchReference*> free_batch_refs_;
  Ingress ingress_;
  std::deque<BatchReference> batch_refs_;
};

}  // namespace spb::ppis::epochs
