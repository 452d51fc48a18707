// The Query that the builder in pipeline.hpp produces. It has transforms, and no window stage.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "spbench/detail/record_lines.hpp"
#include "spbench/detail/record_times.hpp"
#include "spbench/detail/transforms.hpp"

namespace spb::detail {

class PipelineBase : public Query {
 public:
  explicit PipelineBase(Setup given)
      : setup(std::move(given)), windows_(Windows::of_records(setup.params)) {}

  /// Adds a step that takes from the steps `from`, and returns the new step's index.
  std::size_t add(const std::string& name, std::unique_ptr<Transform> transform,
                  std::vector<std::size_t> from) {
    steps_.push_back({.name = name, .transform = transform.get(), .from = std::move(from)});
    transforms_.push_back(std::move(transform));
    return steps_.size() - 1;
  }
  WindowStage& keep(std::unique_ptr<WindowStage> stage) {
    return *stages_.emplace_back(std::move(stage));
  }

  [[nodiscard]] std::span<const PipelineStep> pipeline() const final { return steps_; }
  [[nodiscard]] const Windows& windows() const final { return windows_; }
  [[nodiscard]] bool writes_in_order() const noexcept final { return is_ordered; }
  std::unique_ptr<ResultSink> make_sink() final { return std::move(sink); }
  void number(RowBuffer& /*records*/) final { refuse(); }
  [[nodiscard]] std::unique_ptr<WindowStage> make_stage(const StageSpec& /*spec*/) const final {
    refuse();
  }

  Setup setup;
  std::unique_ptr<ResultSink> sink;
  bool is_ordered = false;

 private:
  [[noreturn]] static void refuse() {
    throw InputError("it is a pipeline of transforms, which only `sequential` and `epochs` run");
  }

  Windows windows_;
  std::vector<PipelineStep> steps_;
  std::vector<std::unique_ptr<WindowStage>> stages_;
  std::vector<std::unique_ptr<Transform>> transforms_;
};

template <Timed Record>
class BuiltPipeline final : public PipelineBase {
 public:
  BuiltPipeline(const Setup& given, std::unique_ptr<RecordSource<Record>> source)
      : PipelineBase(given), source_(std::move(source)) {
    for (std::size_t input = 0; input < kInputsOf<Record>; ++input) add("Input", nullptr, {});
  }

  std::unique_ptr<Payload> make_payload() override { return std::make_unique<Records<Record>>(); }
  std::unique_ptr<BatchSource> make_source() override { return std::move(source_); }
  [[nodiscard]] Remarks remarks() const override { return source_for_remarks_->remarks(); }
  [[nodiscard]] const LineForm* line_form() const override { return line_form_of<Record>(); }
  [[nodiscard]] std::unique_ptr<RowBuffer> make_parcel(RowBuffer::Kind /*kind*/) const override {
    return std::make_unique<Plain<Record>>();
  }
  void scan(const Batch& batch, std::span<const Time> latest, TimeScan& found) const override {
    scan_times(batch.payload<Records<Record>>(), latest, windows().lateness, found);
  }

  [[gnu::flatten]] void prepare(const Batch& batch, const BatchSlice& slice, TimeScan& /*scan*/,
                                RowBuffer& out) const override {
    auto& rows = Plain<Record>::of(out);
    Time latest = slice.latest;
    std::uint32_t item = slice.from;
    batch.payload<Records<Record>>().for_each_run(
        slice.from, slice.to, [&](std::span<const Record> records, Time shift) {
          for (const Record& record : records) {
            const std::uint32_t own_item = item++;
            if (input_of(record) != slice.input) continue;
            const Time time = record.time + shift;
            if (time >= watermark_of(latest, windows().lateness)) {
              rows.emplace_back(RowHeader{.hash = 0, .at = time, .item = own_item}, NoKey{}, record)
                  .value.time = time;
            }
            latest = ends_input(record) ? kEndOfTime : std::max(latest, time);
          }
        });
  }

 private:
  std::unique_ptr<RecordSource<Record>> source_;
  // The stream takes the source over, and keeps it alive until the run's end.
  const RecordSource<Record>* source_for_remarks_ = source_.get();
};

}  // namespace spb::detail
