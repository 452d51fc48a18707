// The Query that the builder of query.hpp ends in.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <span>
#include <utility>

#include "spbench/detail/key_table.hpp"
#include "spbench/detail/window_functions.hpp"
#include "spbench/records.hpp"

namespace spb::detail {

/// `Steps` is called with a record, and with what takes each key and value that it gives.
template <class Record, class Key, class Value, class Steps, class Function>
class BuiltQuery final : public Query {
 public:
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
  [[nodiscard]] Remarks remarks() const override { return lent_source_->remarks(); }
  [[nodiscard]] const Windows& windows() const override { return windows_; }

  [[nodiscard]] std::unique_ptr<Parcel> make_parcel(Parcel::Kind kind) const override {
    if (kind == Parcel::Kind::records) return std::make_unique<Rows<Key, Value>>();
    return std::make_unique<Rows<Key, typename Function::Result>>();
  }
  [[nodiscard]] std::unique_ptr<WindowStage> make_stage(const StageSpec& spec) const override {
    return detail::make_stage<Key, Value>(function_, spec);
  }

  void prepare(const Batch& batch, Time latest, Scan& scan, Parcel& out) const override {
    const auto& records = batch.payload<Records<Record>>();
    Cursor cursor{.latest = latest};
    for (const auto& run : records.runs) prepare_run(run.records, run.shift, cursor, scan, out);
    if (!records.owned.empty()) prepare_run(records.owned, 0, cursor, scan, out);
  }

  void number(Parcel& records) override {
    for (auto& row : Rows<Key, Value>::of(records))
      row.at = positions_[positions_.find_or_add(row.hash, row.key)].value++;
  }

 private:
  struct Cursor {
    Time latest;
    std::uint32_t item = 0;
  };

  void prepare_run(std::span<const Record> records, Time shift, Cursor& cursor, Scan& scan,
                   Parcel& out) const {
    auto& rows = Rows<Key, Value>::of(out);
    auto [latest, item] = cursor;
    Time watermark = latest == kStartOfTime ? latest : latest - windows_.lateness;
    Time least = scan.least;
    for (const Record& record : records) {
      const Time time = record.time + shift;
      Head head{.hash = 0, .at = time, .item = item++};
      if (time > latest) [[unlikely]] {
        scan.advances.push_back({.item = head.item, .time = time});
        latest = time;
        watermark = std::max(time, -kMostTime) - windows_.lateness;
      } else if (time < watermark) [[unlikely]] {
        ++scan.late;
        continue;
      }
      least = std::min(least, time);
      steps_(record, [&]<class K, class V>(K&& key, V&& value) {
        head.hash = hash_of(key);
        rows.emplace_back(head, std::forward<K>(key), std::forward<V>(value));
      });
    }
    cursor = {.latest = latest, .item = item};
    scan.least = least;
  }

  std::unique_ptr<RecordSource<Record>> source_;
  const RecordSource<Record>* lent_source_ =
      source_.get();  // the stream has it until the run's end
  Steps steps_;
  Windows windows_;
  Function function_;
  std::unique_ptr<ResultSink> sink_;
  KeyTable<Key, Time> positions_;
};

}  // namespace spb::detail
