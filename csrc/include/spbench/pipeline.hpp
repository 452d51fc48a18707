// Builds a pipeline of transforms, which may branch and join, for `epochs` and `sequential`:
//
//     SPB_APPLICATION(setup) {
//       return spb::pipeline(setup, spb::generate(setup, 1'000'000, make_sale))
//           .group_by(&Sale::shop, &Sale::cents)
//           .window({.window = 1000})
//           .reduce(std::plus())
//           .write("shop,cents",
//                  [](spb::Lines& line, const auto& each) { line(each.first, each.second); });
//     }
//
// Every value has a time. Functions are called from several threads at once, for values in no set
// order, and must change nothing but their arguments.
#pragma once

#include <algorithm>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "spbench/detail/built_pipeline.hpp"
#include "spbench/detail/temporal_join.hpp"
#include "spbench/detail/window_transforms.hpp"
#include "spbench/groups.hpp"
#include "spbench/in_windows.hpp"
#include "spbench/query.hpp"

namespace spb {

/// The output of a transform, which any number of other transforms may take. The functions that the
/// members take are as in query.hpp.
template <class Value>
class [[nodiscard]] Values {
 public:
  explicit Values(detail::StepOutput output) : output_(std::move(output)) {}

  template <class Out, class Function>
  Values<Out> flat_map(const Function& function) const {
    return Values<Out>(output_.by_row<Own, detail::Plain<Out>>("Map", [function](const auto& row,
                                                                                 auto& out) {
      function(row.value, [&](const Out& value) { out.emplace_back(row, detail::NoKey{}, value); });
    }));
  }
  template <class Function>
  auto map(const Function& function) const {
    return flat_map<detail::Gives<Function, Value>>(
        [function](const Value& value, const auto& emit) { emit(std::invoke(function, value)); });
  }
  template <class Keep>
  Values filter(Keep keep) const {
    return Values(output_.then(
        "Filter", std::make_unique<detail::FilterTransform<Value, Keep>>(std::move(keep))));
  }
  /// Returns the union of these values and `other`.
  Values unite(const Values& other) const {
    return Values(
        output_.with(other.output_, "Union", std::make_unique<detail::UnionTransform>(),
                     output_.length == other.output_.length ? output_.length : std::nullopt));
  }

  template <class KeyOf, class ValueOf = std::identity>
  auto group_by(KeyOf key_of, ValueOf value_of = {}) const {
    using Key = detail::Gives<KeyOf, Value>;
    using Kept = detail::Gives<ValueOf, Value>;
    return Groups<Key, Kept>(output_.by_row<Own, detail::Rows<Key, Kept>>(
        "GroupBy", [key_of, value_of](const auto& row, auto& out) {
          const auto& key = std::invoke(key_of, row.value);
          out.emplace_back(RowHeader{.hash = detail::hash_of(key), .at = row.at, .item = row.item},
                           key, std::invoke(value_of, row.value));
        }));
  }
  /// Puts all values into the same windows, without keys.
  [[nodiscard]] auto window(const Windows& windows) const {
    return group_by([](const Value&) { return detail::NoKey{}; }).window(windows);
  }

  /// Gathers the results of earlier windows that have the same bounds, to rank or aggregate them.
  [[nodiscard]] InWindows<detail::NoKey, Value> same_windows() const {
    using Rows = detail::Rows<detail::NoKey, Value>;
    const detail::StepOutput dense = output_.by_row<Own, Rows>("GroupBy", [](const auto& row,
                                                                             auto& out) {
      out.emplace_back(RowHeader{.hash = 0, .at = row.at, .item = row.item}, row.key, row.value);
    });
    return {dense, {.window = 1}, output_.one_length("same_windows()")};
  }

  /// Applies a transform of your own. `callbacks` has these two members:
  ///
  ///     void process_record(const Value&, Time, Emit<Out>&);
  ///     Time process_watermark(Time, Emit<Out>&);  // Returns the watermark to pass on.
  ///
  /// A watermark comes after all values before it, and maybe after some later values too. The last
  /// watermark is kEndOfTime. Calls are made one at a time, unless `Callbacks` declares `static
  /// constexpr bool kThreadSafe = true`.
  template <class Out, class Callbacks>
  Values<Out> transform(const std::string& name, Callbacks callbacks) const {
    return Values<Out>(
        output_.then(name, std::make_unique<detail::CustomTransform<Value, Out, Callbacks>>(
                               name, std::move(callbacks), output_.one_length(name))));
  }

  /// Ends the pipeline. `lines` is called as `(Lines&, const Value&)`. A value that did not come
  /// from a window has the bounds of its millisecond.
  template <class Write>
  [[nodiscard]] std::unique_ptr<Query> write(const std::string& columns, Write lines) const {
    detail::PipelineBase& pipeline = output_.pipeline();
    const std::span<const PipelineStep> steps = pipeline.pipeline();
    const std::string& last = steps[output_.step].name;
    // The sink takes the last step's rows and reads no bitmap, so some pipelines need one more step
    // that copies the rows.
    if (output_.step + 1 != steps.size() || last == "Filter" || last == "Union" || last == "Input")
      (void)map(std::identity());
    pipeline.sink = std::make_unique<detail::TableSink<detail::NoKey, Value, Write>>(
        pipeline.setup, columns, std::move(lines));
    return std::move(*output_.shared);
  }
  /// Does the same right after aggregate() or reduce(), and writes the windows in order of time.
  template <class Write>
  [[nodiscard]] std::unique_ptr<Query> write_in_order(const std::string& columns,
                                                      Write lines) const {
    if (output_.pipeline().pipeline()[output_.step].name != "Results")
      throw InputError("write_in_order() must follow aggregate() or reduce()");
    output_.pipeline().is_ordered = true;
    return write(columns, std::move(lines));
  }

 private:
  using Own = detail::Plain<Value>;
  detail::StepOutput output_;
};

/// Starts a pipeline from the records of a stream, each at its own time.
///
/// If the records have a member `bool is_right`, the stream has two inputs, and this function
/// returns a pair. Each input has its own largest time, and so its own late records and watermarks.
/// A member `bool is_last` ends an input, so that the other does not wait for it. Any later record
/// of that input is late, also when the stream loops.
template <Timed Record>
auto pipeline(const Setup& setup, std::unique_ptr<RecordSource<Record>> source) {
  const auto shared = std::make_shared<std::unique_ptr<detail::PipelineBase>>(
      std::make_unique<detail::BuiltPipeline<Record>>(setup, std::move(source)));
  Values<Record> first({.shared = shared, .step = 0});
  if constexpr (detail::kInputsOf<Record> == 2) {
    return std::pair(first, Values<Record>({.shared = shared, .step = 1}));
  } else {
    return first;
  }
}

}  // namespace spb
