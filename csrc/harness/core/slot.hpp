// The harness's side of a batch.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>
#include <vector>

#include "harness/core/futex.hpp"
#include "spbench/application.hpp"
#include "spbench/batch.hpp"
#include "spbench/detail/call_stamp.hpp"
#include "spbench/detail/schedule.hpp"

namespace spb {

namespace detail {

class Timeline;

/// How a batch is divided among the parts of a keyed operator.
struct Split {
  std::vector<std::uint32_t> parts;  // The parts that have items in the batch.
  // The items of each entry of `parts`. This vector may be the longer of the two.
  std::vector<std::vector<std::uint32_t>> items;
  std::atomic<std::size_t> pending{0};
  // These two are set when stages are timed.
  std::atomic<Nanos> time{0};  // The total time of all parts.
  Nanos reorder = 0;           // The time for which the batch waited for earlier ones.
};

}  // namespace detail

/// A batch with its stamps, which neither applications nor PPIs can reach. All that the fast paths
/// use is in the first 64 bytes, so that only one cache line of a slot crosses between threads.
class alignas(threading::kCacheLine) Slot final : public Batch {
 public:
  explicit Slot(std::unique_ptr<Payload> payload) : Batch(std::move(payload)) {}

  void open(std::uint64_t sequence, std::uint64_t first_item) noexcept {
    sequence_ = sequence;
    first_item_ = first_item;
    size_ = 0;
    operators_done = 0;
  }
  void grow(std::size_t items) noexcept { size_ += items; }
  [[nodiscard]] bool measured() const noexcept { return !has_spans || size_ > warmup_items; }

  // This is the sequence number plus 1 once the source has handed the batch out. The sink of an
  // unordered stream then sets it to 0, and that of an ordered stream goes by its own count.
  std::atomic<std::uint64_t> in_flight_id{0};
  // A batch that was read on a fast path is past the warm-up, and its items share these two times.
  detail::Nanos read = 0;
  detail::Nanos due = detail::kUnpaced;
  std::uint32_t operators_done = 0;
  bool has_spans = false;  // `spans` and `warmup_items` stand in place of `read` and `due`.
  bool sampled = true;     // The batch's times go into the histograms.

  std::size_t warmup_items = 0;
  std::vector<detail::Span> spans;
  Slot* next_free = nullptr;
  // These three are set when stages are timed. A stage that worked on the batch in several calls
  // has one of them in `path`, and the time of all in `work_times`.
  detail::CallPath path;
  std::vector<std::pair<std::uint32_t, detail::Nanos>> work_times;
  detail::Timeline* timeline = nullptr;
  std::unique_ptr<detail::Split> split;
  std::unique_ptr<Interface> adapter_state;  // A StreamAdapter may keep its own data here.
};

}  // namespace spb
