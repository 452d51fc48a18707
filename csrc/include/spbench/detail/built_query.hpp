// The Query that the builder in query.hpp produces.
#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "spbench/detail/key_table.hpp"
#include "spbench/detail/record_lines.hpp"
#include "spbench/detail/record_times.hpp"
#include "spbench/detail/window_functions.hpp"
#include "spbench/records.hpp"

namespace spb::detail {

/// The filter that keeps every record, for a query that starts with no filter.
struct Every {
  bool operator()(const auto& /*record*/) const noexcept { return true; }
};

/// `Steps` has two functions. `keeps` filters records. `rest` is called with each kept record, and
/// with a callback that takes each key and value made from the record.
template <class Record, class Key, class Value, class Steps, class Function>
class BuiltQuery final : public Query {
 public:
  static_assert(kInputsOf<Record> == 1, "a stream with two inputs needs spb::pipeline");

  BuiltQuery(std::unique_ptr<RecordSource<Record>> source, Steps steps, const Windows& windows,
             Function function, std::unique_ptr<ResultSink> sink)
      : source_(std::move(source)),
        steps_(std::move(steps)),
        windows_(windows),
        function_(std::move(function)),
        sink_(std::move(sink)) {}

  std::unique_ptr<Payload> make_payload() override { return std::make_unique<Records<Record>>(); }
  std::unique_ptr<BatchSource> make_source() override { return std::move(source_); }
  std::unique_ptr<ResultSink> make_sink() override { return std::move(sink_); }
  [[nodiscard]] Remarks remarks() const override { return source_for_remarks_->remarks(); }
  [[nodiscard]] const LineForm* line_form() const override { return line_form_of<Record>(); }
  [[nodiscard]] const Windows& windows() const override { return windows_; }

  [[nodiscard]] std::unique_ptr<RowBuffer> make_parcel(RowBuffer::Kind kind) const override {
    if (kind == RowBuffer::Kind::records) return std::make_unique<Rows<Key, Value>>();
    return std::make_unique<ResultRows<Key, typename Function::Result>>();
  }
  [[nodiscard]] std::unique_ptr<WindowStage> make_stage(const StageSpec& spec) const override {
    return detail::make_stage<Key, Value>(function_, spec);
  }

  [[nodiscard]] bool combines() const override { return Function::kCombines; }
  void scan(const Batch& batch, std::span<const Time> latest, TimeScan& found) const override {
    scan_times(batch.payload<Records<Record>>(), latest, windows_.lateness, found);
  }
  void prepare(const Batch& batch, const BatchSlice& slice, TimeScan& found,
               RowBuffer& out) const override {
    Cursor cursor{.latest = slice.latest, .item = slice.from};
    batch.payload<Records<Record>>().for_each_run(slice.from, slice.to,
                                                  [&](std::span<const Record> records, Time shift) {
                                                    prepare_run(records, shift, cursor, found, out);
                                                  });
  }

  void number(RowBuffer& records) override {
    for (auto& row : Rows<Key, Value>::of(records))
      row.at = positions_[positions_.find_or_add(row.hash, row.key)].value++;
  }

 private:
  struct Cursor {
    Time latest;
    std::uint32_t item = 0;
  };

  static constexpr std::size_t kAtOnce = 256;
  using Places = std::array<std::uint8_t, kAtOnce>;

  /// Fills `places` with the indices of the records that are on time and pass the filter, and
  /// returns their number.
  std::size_t select(std::span<const Record> records, Time shift, Cursor& cursor, TimeScan& found,
                     Places& places) const {
    Time latest = cursor.latest;
    Time watermark = watermark_of(latest, windows_.lateness);
    Time least = found.least;
    std::size_t count = 0;
    for (std::uint32_t place = 0; place < records.size(); ++place) {
      const Time time = records[place].time + shift;
      if (time > latest) [[unlikely]] {
        found.advances.push_back({.item = cursor.item + place, .time = time});
        latest = time;
        watermark = watermark_of(time, windows_.lateness);
      } else if (time < watermark) [[unlikely]] {
        ++found.late;
        continue;
      }
      least = std::min(least, time);
      places[count] = static_cast<std::uint8_t>(place);
      if constexpr (std::same_as<decltype(Steps::keeps), Every>) {
        ++count;
      } else {
        count += steps_.keeps(at_time(records[place], time)) ? 1U : 0U;
      }
    }
    cursor.latest = latest;
    found.least = least;
    return count;
  }

  [[gnu::flatten]] void prepare_run(std::span<const Record> records, Time shift, Cursor& cursor,
                                    TimeScan& found, RowBuffer& out) const {
    auto& rows = Rows<Key, Value>::of(out);
    Places places;  // NOLINT(cppcoreguidelines-pro-type-member-init): select() fills it
    while (!records.empty()) {
      const auto some = records.first(std::min(records.size(), kAtOnce));
      records = records.subspan(some.size());
      // The next records are prefetched while these are processed.
      const char* ahead = reinterpret_cast<const char*>(records.data());
      const char* const end = ahead + (std::min(records.size(), kAtOnce) * sizeof(Record));
      for (const std::uint8_t place :
           std::span(places).first(select(some, shift, cursor, found, places))) {
        for (int lines = 0; lines < 3 && ahead < end; ++lines, ahead += 64)
          __builtin_prefetch(ahead);
        const Time time = some[place].time + shift;
        steps_.rest(at_time(some[place], time), [&]<class K, class V>(K&& key, V&& value) {
          const RowHeader header{.hash = hash_of(key), .at = time, .item = cursor.item + place};
          rows.emplace_back(header, std::forward<K>(key), std::forward<V>(value));
        });
      }
      cursor.item += static_cast<std::uint32_t>(some.size());
    }
  }

  std::unique_ptr<RecordSource<Record>> source_;
  // The stream takes the source over, and keeps it alive until the run's end.
  const RecordSource<Record>* source_for_remarks_ = source_.get();
  Steps steps_;
  Windows windows_;
  Function function_;
  std::unique_ptr<ResultSink> sink_;
  KeyTable<Key, Time> positions_;
};

}  // namespace spb::detail
