// Recognises a program that holds its output back, and writes it in blocks.
#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "harness/core/recorder.hpp"

namespace spb::detail {

/// A block has answers to lines that were sent at several times, and its oldest answer spent most
/// of its latency waiting for the newest line to be sent. A slow program that flushes gives one
/// answer at a time, and the answers of one that is behind are all about equally late.
class BufferingDetector {
 public:
  /// Takes the answers that came in one read.
  void add(Nanos now, std::span<const ResultRun> runs) noexcept {
    Nanos oldest = now;
    Nanos newest = 0;
    std::uint64_t answers = 0;
    std::uint64_t sendings = 0;
    for (Nanos last = -1; const auto& [stamp, count] : runs) {
      if (!stamp.measured) continue;
      oldest = std::min(oldest, stamp.read);
      newest = std::max(newest, stamp.read);
      answers += count;
      sendings += std::exchange(last, stamp.read) != stamp.read ? 1U : 0U;
    }
    answers_ += answers;
    const Nanos held = newest - oldest;
    if (sendings < kLeastSendings || held < kLeastHold || 2 * held < now - oldest) return;
    ++blocks_;
    answers_in_blocks_ += answers;
    longest_hold_ = std::max(longest_hold_, held);
  }

  [[nodiscard]] bool is_buffered() const noexcept { return 2 * answers_in_blocks_ > answers_; }
  [[nodiscard]] std::uint64_t lines_in_a_block() const noexcept {
    return answers_in_blocks_ / std::max<std::uint64_t>(blocks_, 1);
  }
  [[nodiscard]] Nanos longest_hold() const noexcept { return longest_hold_; }

 private:
  static constexpr std::uint64_t kLeastSendings = 3;
  static constexpr Nanos kLeastHold = 1'000'000;

  std::uint64_t answers_ = 0;
  std::uint64_t answers_in_blocks_ = 0;
  std::uint64_t blocks_ = 0;
  Nanos longest_hold_ = 0;
};

}  // namespace spb::detail
