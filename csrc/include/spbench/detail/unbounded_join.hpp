// Joins values that have the same key, however far apart their times are. A pair comes out as soon
// as both values have come, and every value is kept for the whole run.
#pragma once

#include <algorithm>
#include <array>
#include <mutex>
#include <utility>
#include <vector>

#include "spbench/detail/transforms.hpp"
#include "spbench/key_table.hpp"

namespace spb::detail {

template <class Key, class Left, class Right, class Out, class Pair>
class UnboundedJoin final : public Transform {
 public:
  UnboundedJoin(Pair pair, Time length) : pair_(std::move(pair)), length_(length) {}

  [[nodiscard]] bool needs_watermarks() const noexcept override { return false; }

  void process(const Bundle& bundle, Call& call) override {
    const RowBuffer& in = *bundle.rows;
    emit_rows<Plain<Out>>(call, length_, [&](RowBuffer& out) {
      if (call.input == 0) {
        take(Rows<Key, Left>::of(in), &Sides::left, &Sides::right, out, pair_);
        return;
      }
      take(Rows<Key, Right>::of(in), &Sides::right, &Sides::left, out,
           [this](const Key& key, const Right& right, const Left& left) {
             return pair_(key, left, right);
           });
    });
  }

 private:
  static constexpr std::size_t kParts = 256;  // Each has its own lock.

  struct Sides {
    std::vector<std::pair<Time, Left>> left;
    std::vector<std::pair<Time, Right>> right;
  };
  struct alignas(128) Part {
    std::mutex mutex;
    KeyTable<Key, Sides> keys;
  };

  void take(const auto& rows, auto own, auto others, RowBuffer& out, const auto& pair) {
    for (const auto& row : rows) {
      Part& part = parts_[row.hash >> 56U];
      const std::scoped_lock lock(part.mutex);
      Sides& sides = part.keys[part.keys.find_or_add(row.hash, row.key)].value;
      for (const auto& [time, other] : sides.*others) {
        const RowHeader header{.hash = 0, .at = std::max(row.at, time), .item = row.item};
        Plain<Out>::of(out).emplace_back(header, NoKey{}, pair(row.key, row.value, other));
      }
      (sides.*own).emplace_back(row.at, row.value);
    }
  }

  Pair pair_;
  Time length_;
  std::array<Part, kParts> parts_;
};

}  // namespace spb::detail
