// Windows that do not overlap, with a table of keys for each window. Records of several windows may
// come in any mix at no extra cost, and a window is closed by walking one flat table.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "spbench/detail/key_table.hpp"
#include "spbench/detail/rows.hpp"

namespace spb::detail {

/// This stage needs an incremental function, and time windows that are not divided by Grid::share.
template <class Key, class Value, class Function>
class Slides final : public WindowStage {
 public:
  Slides(const StageSpec& spec, Function function)
      : grid_(spec.grid), function_(std::move(function)) {}

  [[gnu::flatten]] void fold(const RowBuffer& in, const RowIndices* indices,
                             RowBuffer& /*out*/) override {
    const auto& rows = Rows<Key, Value>::of(in);
    std::size_t keys = 0;
    for (const auto& slide : slides_ | std::views::take(4)) keys += slide.second.end();
    const bool fetches = indices == nullptr && keys > kKeysInCache;
    const std::size_t folded = indices == nullptr && !fetches ? fold_first_window(rows) : 0;
    for_each_row(indices, rows.size() - folded, [&](std::size_t row_index) {
      const auto& row = rows[row_index += folded];
      if (fetches && row_index + (2 * kAhead) < rows.size()) {
        const auto& far = rows[row_index + (2 * kAhead)];
        const auto& near = rows[row_index + kAhead];
        if (const Table* table = known_at(far.at).table) table->prefetch_bucket(far.hash);
        if (const Table* table = known_at(near.at).table) table->prefetch_entry(near.hash);
      }
      Known& known = known_at(row.at);
      if (known.at != row.at) [[unlikely]] {
        known = {.at = row.at, .table = table_at(row.at)};
      }
      if (Table* table = known.table) [[likely]] {
        function_.add((*table)[table->find_or_add(row.hash, row.key, function_.initial)].value,
                      row.value);
      }
    });
  }

  void close(Time watermark, RowBuffer& out) override {
    out.length = grid_.window();
    auto& results = Rows<Key, Result>::of(out);
    while (!slides_.empty() && slides_.begin()->first + grid_.window() <= watermark) {
      auto slide = slides_.extract(slides_.begin());
      Table& table = slide.mapped();
      if (results.empty()) results.reserve(table.end());
      for (std::uint32_t entry = 0; entry < table.end(); ++entry) {
        auto& [key, hash, result] = table[entry];
        results.emplace_back(RowHeader{.hash = hash, .at = slide.key(), .item = RowHeader::kNoItem},
                             std::move(key), std::move(result));
      }
      table.clear();
      spare_ = std::move(table);
      known_.fill({});
    }
  }

 private:
  using Result = Function::Result;
  using Table = KeyTable<Key, Result>;
  struct Known {
    Time at = kStartOfTime;
    Table* table = nullptr;
  };

  static constexpr std::size_t kAhead = 12;
  static constexpr std::size_t kKeysInCache = 4096;

  /// Folds rows for as long as they lie in the first row's window, and returns their number.
  std::size_t fold_first_window(std::span<const Row<Key, Value>> rows) {
    if (rows.size() < kAhead) return 0;
    Table* const table = table_at(rows.front().at);
    if (table == nullptr) return 0;
    const auto start = static_cast<std::uint64_t>(grid_.first_start(rows.front().at, 0));
    const auto length = static_cast<std::uint64_t>(grid_.window());
    for (auto row = rows.begin();; ++row) {
      for (const auto find = table->finder();; ++row) {
        if (row == rows.end() || static_cast<std::uint64_t>(row->at) - start >= length)
            [[unlikely]] {
          return static_cast<std::size_t>(row - rows.begin());
        }
        Result* const result = find(row->hash, row->key);
        if (result == nullptr) [[unlikely]] {
          break;
        }
        function_.add(*result, row->value);
      }
      function_.add((*table)[table->find_or_add(row->hash, row->key, function_.initial)].value,
                    row->value);
    }
  }

  Known& known_at(Time at) noexcept {
    return known_[(static_cast<std::uint64_t>(at) * 0x9E3779B97F4A7C15ULL) >> 56U];
  }

  /// Returns the table of the window that holds `at`, or null if `at` lies between two windows.
  [[gnu::noinline]] Table* table_at(Time at) {
    const Time start = grid_.first_start(at, 0);
    if (start > at) return nullptr;
    const auto [slide, added] = slides_.try_emplace(start);
    if (added) std::swap(slide->second, spare_);
    return &slide->second;
  }

  Grid grid_;
  Function function_;
  std::map<Time, Table> slides_;
  Table spare_;  // The last closed table is reused, because it has grown already.
  // This caches the table for each time, so that choosing a window takes no branch.
  std::array<Known, 256> known_{};
};

}  // namespace spb::detail
