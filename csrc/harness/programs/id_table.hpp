// Finds the input line that an answer belongs to, by an id that both have. Nothing here reads a
// clock or takes a lock.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>

#include "harness/core/recorder.hpp"
#include "harness/programs/wire.hpp"
#include "spbench/digest.hpp"
#include "spbench/errors.hpp"

namespace spb::detail {

/// Remembers the latest `window` lines, since no line is ever known to have had its last answer.
///
/// An input that loops sends an id again. An answer then belongs to the oldest sending that has
/// none yet, which is right if each sending gets just one. Wherever the answers show that this may
/// be wrong, the table throws WrongOutput in place of giving a wrong time.
class IdTable {
 public:
  explicit IdTable(std::uint64_t window) : window_(window) {}

  /// Throws InputError if a different line has the same id.
  void add(std::string_view id, std::string_view line, const Stamp& stamp) {
    if (lines_.size() == window_) forget_oldest();
    const std::uint64_t number = first_ + lines_.size();
    const std::uint64_t key = Digest::of(id);
    const auto contents = static_cast<std::uint32_t>(Digest::of(line));
    auto [place, is_new] = ids_.try_emplace(key, Id{.contents = contents});
    Id& known = place->second;
    if (!is_new) {
      if (known.contents != contents) {
        throw InputError("-match: two different lines of the input have the id " +
                         quoted_start(id) +
                         ", so an answer could be to either. Match an id that "
                         "only one line has.");
      }
      at(known.latest).next = number;
      shortest_gap_ = std::min(shortest_gap_, stamp.read - at(known.latest).stamp.read);
    }
    known.latest = number;
    if (known.unanswered == kNone) known.unanswered = number;
    lines_.push_back({.stamp = stamp, .key = key});
  }
  void add_without_id(const Stamp& stamp) noexcept { unanswered_ += stamp.measured ? 1 : 0; }

  /// Returns the stamp of the line that has this id, or null if no such line is remembered.
  const Stamp* answer(std::string_view id) {
    const auto place = ids_.find(Digest::of(id));
    if (place == ids_.end()) return nullptr;
    Id& known = place->second;
    if (known.unanswered == kNone) {
      has_several_answers_ = true;
      return &at(known.latest).stamp;
    }
    Line& line = at(known.unanswered);
    reached_ = std::max(reached_, known.unanswered + 1);
    known.unanswered = line.next;
    known.overlapped |= line.next != kNone;
    has_overlap_ |= known.overlapped;
    line.answered = true;
    ++answered_;
    return &line.stamp;
  }

  /// Returns the number of lines past the warm-up that got no answer. No answer took longer than
  /// `longest_latency`.
  std::uint64_t finish(Nanos longest_latency) {
    if (has_several_answers_ && (has_overlap_ || shortest_gap_ / 2 < longest_latency))
      throw_ambiguous();
    while (!lines_.empty()) forget_oldest();
    return unanswered_;
  }

  [[nodiscard]] std::uint64_t answered_lines() const noexcept { return answered_; }
  /// Returns the share of the lines that come after the last one with an answer.
  [[nodiscard]] double share_past_answers() const noexcept {
    const std::uint64_t all = first_ + lines_.size();
    return all == 0 ? 1 : static_cast<double>(all - reached_) / static_cast<double>(all);
  }
  [[nodiscard]] bool has_had_ids() const noexcept { return first_ + lines_.size() != 0; }
  [[nodiscard]] bool has_forgotten() const noexcept { return first_ != 0; }

 private:
  static constexpr std::uint64_t kNone = ~std::uint64_t{0};

  struct Line {
    Stamp stamp;
    std::uint64_t key = 0;
    std::uint64_t next = kNone;  // This is the number of the next line with the same id.
    bool answered = false;
  };
  struct Id {
    std::uint64_t latest = kNone;
    std::uint64_t unanswered = kNone;  // This is the oldest of its lines that has no answer.
    std::uint32_t contents = 0;
    bool overlapped = false;  // An answer came while several of its lines had none.
  };

  [[noreturn]] static void throw_ambiguous() {
    throw WrongOutput(
        "the input looped, and an id was sent again while an answer to its earlier line could "
        "still "
        "come, so the answers cannot be timed. Use a longer input, or a shorter run");
  }

  Line& at(std::uint64_t number) { return lines_[number - first_]; }

  void forget_oldest() {
    const Line& line = lines_.front();
    const auto place = ids_.find(line.key);
    if (!line.answered) {
      if (place->second.overlapped) throw_ambiguous();
      unanswered_ += line.stamp.measured ? 1 : 0;
      place->second.unanswered = line.next;
    }
    if (line.next == kNone) ids_.erase(place);
    lines_.pop_front();
    ++first_;
  }

  std::uint64_t window_;
  std::deque<Line> lines_;
  std::uint64_t first_ = 0;  // This is the number of the first of `lines_`.
  // The key is the id's hash. Two of a million ids have the same one with a chance of 3e-8.
  std::unordered_map<std::uint64_t, Id> ids_;
  std::uint64_t unanswered_ = 0;
  std::uint64_t answered_ = 0;
  std::uint64_t reached_ = 0;    // No line from this number on has had an answer.
  Nanos shortest_gap_ = kNever;  // No id was sent again sooner than this.
  bool has_several_answers_ = false;
  bool has_overlap_ = false;
};

}  // namespace spb::detail
