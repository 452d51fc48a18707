// When each item of a batch was read, and when it was due.
#pragma once

#include <cstddef>
#include <cstdint>

#include "harness/core/recorder.hpp"
#include "harness/core/slot.hpp"

namespace spb::detail {

/// Finds the stamps of a batch's items. Asking for the items in order is fastest.
class Stamps {
 public:
  explicit Stamps(const Slot& slot) noexcept : slot_(&slot) {}

  Stamp of(std::uint64_t item) noexcept {
    if (!slot_->has_spans) return {.read = slot_->read, .due = slot_->due, .measured = true};
    if (item < first_) first_ = place_ = 0;
    while (item - first_ >= slot_->spans[place_].count) first_ += slot_->spans[place_++].count;
    const Span& span = slot_->spans[place_];
    Stamp stamp{.read = span.read, .due = span.first_due, .measured = item >= slot_->warmup_items};
    if (span.last_due != span.first_due && item != first_) {
      stamp.due += static_cast<Nanos>(static_cast<Wide>(span.last_due - span.first_due) *
                                      (item - first_) / (span.count - 1));
    }
    return stamp;
  }

 private:
  const Slot* slot_;
  std::size_t place_ = 0;
  std::uint64_t first_ = 0;  // The first item of the span at `place_`.
};

}  // namespace spb::detail
