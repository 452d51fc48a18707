// Scans a batch's event times, to find each input's largest time and the late records.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>

#include "spbench/query_kernels.hpp"
#include "spbench/records.hpp"

namespace spb::detail {

template <class Record>
inline constexpr std::size_t kInputsOf = requires(Record record) { record.is_right; } ? 2 : 1;

template <class Record>
std::uint32_t input_of(const Record& record) noexcept {
  if constexpr (kInputsOf<Record> == 2) {
    return record.is_right ? 1 : 0;
  } else {
    return 0;
  }
}

template <class Record>
bool ends_input(const Record& record) noexcept {
  if constexpr (kInputsOf<Record> == 2 && requires { record.is_last; }) {
    return record.is_last;
  } else {
    return false;
  }
}

template <class Record>
void scan_times(const Records<Record>& batch, std::span<const Time> before, Time lateness,
                TimeScan& scan) {
  std::array<Time, kInputsOf<Record>> latest{};
  std::array<Time, kInputsOf<Record>> watermark{};
  for (std::size_t input = 0; input < latest.size(); ++input) {
    latest[input] = before[input];
    watermark[input] = watermark_of(before[input], lateness);
  }
  std::uint32_t item = 0;
  Time least = kEndOfTime;
  batch.for_each_run(0, RowHeader::kNoItem, [&](std::span<const Record> records, Time shift) {
    for (const Record& record : records) {
      const std::uint32_t input = input_of(record);
      const Time time = record.time + shift;
      const Time reached = ends_input(record) ? kEndOfTime : time;
      if (time < watermark[input]) [[unlikely]] {
        ++scan.late;
      } else {
        least = std::min(least, time);
      }
      if (reached > latest[input]) [[unlikely]] {
        if (time <= -kMaxTime || time >= kMaxTime)
          throw InputError("a record's time is beyond 2^62");
        scan.advances.push_back({.item = item, .input = input, .time = reached});
        latest[input] = reached;
        watermark[input] = watermark_of(reached, lateness);
      }
      ++item;
    }
  });
  scan.least = least;
}

}  // namespace spb::detail
