// Cuts the stream into epochs, and each batch into slices that each lie in one epoch.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "engines/epochs/containers.hpp"

namespace spb::ppis::epochs {

struct AdmittedBatch {
  BatchReference* batch_ref;
  /// These are all of the batch's rows, or null. They are of use if the batch lies in one epoch.
  std::shared_ptr<RowBuffer> rows;
  EvaluatorPosition reader;
};

/// An input's epoch runs until a multiple of `epoch_records` in the stream, and then on to the
/// first record that raises the input's largest time. Watermarks therefore always rise, and the
/// watermark of a second's last epoch closes that second's window. An epoch also ends once it spans
/// `longest`, because all the windows that an epoch closes are in memory at once.
class Ingress {
 public:
  Ingress(Containers& containers, std::size_t inputs, std::uint64_t epoch_records, Time lateness,
          Time longest = kEndOfTime)
      : containers_(&containers),
        epoch_records_(epoch_records),
        lateness_(lateness),
        longest_(longest),
        inputs_(inputs, {.next_end = epoch_records}) {}

  /// Adds a batch to the containers. `on_watermark` is called with the joint watermark each time
  /// that it rises.
  template <class OnWatermark>
  void add(AdmittedBatch admitted, std::span<const TimeScan::Advance> advances,
           OnWatermark on_watermark) {
    const Batch& batch = *admitted.batch_ref->batch;
    for (std::uint32_t index = 0; index < inputs_.size(); ++index) {
      inputs_[index].slice = {.from = 0, .to = 0, .input = index, .latest = inputs_[index].latest};
    }
    for (const TimeScan::Advance& advance : advances) {
      Input& input = inputs_[advance.input];
      if (std::exchange(input.latest, advance.time) == kStartOfTime) input.began = advance.time;
      const std::uint64_t item = batch.first_item() + advance.item;
      if (item < input.next_end && advance.time != kEndOfTime) {
        if (advance.time - input.began < longest_) continue;
        std::ranges::rotate(long_ends_, long_ends_.begin() + 1);
        long_ends_.back() = item + 1;
      }
      input.began = advance.time;
      input.next_end = item - (item % epoch_records_) + epoch_records_;
      cut(input, advance.item + 1, admitted);
      end_epoch(input, item + 1, on_watermark);
    }
    for (Input& input : inputs_) cut(input, static_cast<std::uint32_t>(batch.size()), admitted);
    items_ = batch.first_item() + batch.size();
  }

  /// Ends the open epoch of each input whose watermark would rise.
  template <class OnWatermark>
  void end_epochs(OnWatermark on_watermark) {
    for (Input& input : inputs_) {
      if (input.latest == kStartOfTime || watermark_of(input.latest, lateness_) <= input.watermark)
        continue;
      input.began = input.latest;
      input.next_end = items_ + epoch_records_;
      end_epoch(input, items_, on_watermark);
    }
  }

  void end() {
    for (std::uint32_t index = 0; index < inputs_.size(); ++index) {
      Input& input = inputs_[index];
      if (input.watermark == kEndOfTime) continue;
      input.latest = kEndOfTime;
      input.slice.input = index;
      end_epoch(input, items_, [](Time) {});
    }
  }

  [[nodiscard]] std::uint64_t items() const noexcept { return items_; }
  /// Returns whether several epochs have been ended for spanning `longest`, counting from the epoch
  /// that ends at `end_item`.
  [[nodiscard]] bool is_far_past(std::uint64_t end_item) const noexcept {
    return long_ends_.front() != 0 && end_item <= long_ends_.front();
  }
  [[nodiscard]] std::uint64_t epochs() const noexcept { return epochs_; }

 private:
  struct Input {
    std::uint64_t next_end;
    Time latest = kStartOfTime;
    Time began = 0;  // The event time at which the input's open epoch began.
    Time watermark = kStartOfTime;
    BatchSlice slice{};
    Container* open = nullptr;
  };

  Container& container_of(Input& input) {
    if (input.open == nullptr)
      input.open = &containers_->open({.stage = input.slice.input, .input = 0},
                                      items_ + input.slice.from, input.watermark);
    return *input.open;
  }

  void cut(Input& input, std::uint32_t to, AdmittedBatch& admitted) {
    if (to == input.slice.from || input.watermark == kEndOfTime) return;
    input.slice.to = to;
    WorkItem item{.bundle = {},
                  .slice = input.slice,
                  .batch_ref = admitted.batch_ref,
                  .sequence = slices_++,
                  .maker = admitted.reader.evaluator};
    if (admitted.rows && input.slice.from == 0 && to == admitted.batch_ref->batch->size()) {
      item.bundle.rows = std::move(admitted.rows);
      containers_->pass_down(container_of(input), std::move(item), admitted.reader.node);
    } else {
      containers_->deposit(container_of(input), std::move(item), admitted.reader.node);
    }
    input.slice.from = to;
    input.slice.latest = input.latest;
  }

  template <class OnWatermark>
  void end_epoch(Input& input, std::uint64_t end_item, OnWatermark on_watermark) {
    Container& container = container_of(input);
    input.open = nullptr;
    input.watermark = watermark_of(input.latest, lateness_);
    const Time joint = std::ranges::min_element(inputs_, {}, &Input::watermark)->watermark;
    if (std::exchange(joint_, joint) != joint) on_watermark(joint);
    ++epochs_;
    containers_->assign(container, input.watermark, end_item);
  }

  Containers* containers_;
  std::uint64_t epoch_records_;
  Time lateness_;
  Time longest_;
  // The end items of the latest epochs that were ended for spanning `longest`.
  std::array<std::uint64_t, 4> long_ends_{};
  std::vector<Input> inputs_;
  Time joint_ = kStartOfTime;
  std::uint64_t items_ = 0;
  std::uint64_t slices_ = 0;
  std::uint64_t epochs_ = 0;
};

}  // namespace spb::ppis::epochs
