// Keeps `-queue` to the same meaning where each worker sends straight to every worker of the next
// farm.
#pragma once

#include <algorithm>
#include <cstddef>
#include <deque>
#include <vector>

#include "engines/channels/credits.hpp"
#include "ppis/common/layout.hpp"

namespace spb::ppis {

/// Two farms of N workers have N * N queues between them. If those could all fill, latency would
/// grow with N. So the thread before such farms may have only as many batches in them as `queue`
/// waiting and one at work for each worker.
class AllToAllBounds {
 public:
  /// What one thread does for the bounds, which is nothing if both members are null.
  struct Ends {
    Credits* before = nullptr;  // The thread receives from the farms that this bounds.
    Credits* after = nullptr;   // The thread sends to the farms that this bounds.

    void on_receive() const noexcept {
      if (before != nullptr) before->release();
    }
    /// Waits until the farms have room.
    void before_send() const noexcept {
      if (after != nullptr) after->acquire();
    }
  };

  AllToAllBounds(const Layout& layout, std::size_t queue, WaitPolicy policy)
      : ends_(layout.sections.size() + 1) {
    const auto& sections = layout.sections;
    for (std::size_t first = 0, end = 1; first < sections.size(); first = end++) {
      if (sections[first].lanes.size() == 1) continue;
      // One thread splits the batches for a keyed section, so no all-to-all leads to one.
      while (end < sections.size() && sections[end].replicated) ++end;
      if (end - first == 1) continue;
      std::size_t nodes = 0;
      for (std::size_t i = first; i < end; ++i)
        nodes += sections[i].lanes.size() * sections[i].depth();
      Credits& credits = credits_.emplace_back(std::min(nodes * (queue + 1), kMaxInFlight), policy);
      ends_[first].after = ends_[end].before = &credits;
    }
  }

  /// Returns the ends for a single thread that receives what enters the section `from`, and sends
  /// to the section `to`. The sink counts as the section after the last.
  [[nodiscard]] Ends between(std::size_t from, std::size_t to) const noexcept {
    return {.before = ends_[from].before, .after = ends_[to].after};
  }
  [[nodiscard]] Ends of_source() const noexcept { return {.after = ends_.front().after}; }
  [[nodiscard]] Ends of_sink() const noexcept { return {.before = ends_.back().before}; }

 private:
  std::deque<Credits> credits_;
  std::vector<Ends> ends_;
};

}  // namespace spb::ppis
