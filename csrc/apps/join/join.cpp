// Pairs the records of two generated inputs that have one key, and times that are close.
#include <algorithm>
#include <bit>
#include <cstdint>
#include <memory>

#include "spbench/pipeline.hpp"

namespace spb::apps::join {
namespace {

struct Record {
  Time time;
  std::uint64_t key;
  bool is_right;
  bool is_last;

  static constexpr const char* kColumns = "time,key,is_right,is_last";
  static auto fields(auto& each) {
    return std::tie(each.time, each.key, each.is_right, each.is_last);
  }
};

struct Match {
  std::uint64_t key;
  Time left;
  Time right;
};

/// The two inputs take turns, unless the right one has ended, is stalled, or is catching up. Keys
/// are unique within each input. The right input has the left one's keys, shuffled within blocks
/// that span about twice `within_ms`.
class Inputs final : public RecordSource<Record> {
 public:
  explicit Inputs(const Setup& setup)
      : clock_(setup),
        salt_(mix(setup.seed)),
        block_(std::bit_ceil(
            1 + static_cast<std::uint64_t>(std::min(
                    setup.params.number("within_ms") * setup.params.number("event_rate") / 1000,
                    1e12)))),
        right_items_(setup.params.has("right_items") ? number(setup, "right_items")
                                                     : ~std::uint64_t{0}),
        stall_at_(number(setup, "stall_at")),
        stall_items_(number(setup, "stall_items")),
        length_(setup.input_items),
        unread_(length_) {}

  ReadResult read(Batch& batch, std::size_t count) override {
    auto& records = Records<Record>::to_fill(batch).owned;
    count = std::min<std::uint64_t>(count, unread_);
    for (std::size_t i = 0; i < count; ++i) records.push_back(next());
    unread_ -= count;
    return {.items = count, .bytes = count * sizeof(Record), .end = unread_ == 0};
  }
  void rewind() override { unread_ = length_; }
  [[nodiscard]] std::optional<std::uint64_t> length() const override { return length_; }

 private:
  static std::uint64_t number(const Setup& setup, const char* name) {
    return static_cast<std::uint64_t>(setup.params.integer(name));
  }

  Record next() {
    const bool stalled = left_ + right_ - stall_at_ < stall_items_;
    if (right_ == left_ || right_ == right_items_ || stalled) {
      const std::uint64_t own = left_++;
      return {
          .time = clock_.of(2 * own), .key = mix(salt_ + own), .is_right = false, .is_last = false};
    }
    const std::uint64_t own = right_++;
    const std::uint64_t within = block_ - 1;
    const std::uint64_t partner = (own & ~within) | (((own * 0x9E3779B1U) + salt_) & within);
    return {.time = clock_.of((2 * own) + 1),
            .key = mix(salt_ + partner),
            .is_right = true,
            .is_last = right_ == right_items_};
  }

  EventClock clock_;
  std::uint64_t salt_;
  std::uint64_t block_;
  std::uint64_t right_items_;
  std::uint64_t stall_at_;
  std::uint64_t stall_items_;
  std::uint64_t length_;
  std::uint64_t unread_;
  std::uint64_t left_ = 0;  // `left_` and `right_` count each input's records so far.
  std::uint64_t right_ = 0;
};

Match pair(std::uint64_t key, Time left, Time right) {
  return {.key = key, .left = left, .right = right};
}

std::unique_ptr<Query> make_pipeline(const Setup& setup) {
  const auto [left, right] = pipeline<Record>(setup, std::make_unique<Inputs>(setup));
  return left.group_by(&Record::key, &Record::time)
      .join(right.group_by(&Record::key, &Record::time), setup.params.integer("within_ms"),
            [](std::uint64_t key, Time one, Time other) { return pair(key, one, other); })
      .write("key,left_time,right_time",
             [](Lines& line, const Match& match) { line(match.key, match.left, match.right); });
}

}  // namespace
}  // namespace spb::apps::join

SPB_APPLICATION(setup) { return spb::apps::join::make_pipeline(setup); }
