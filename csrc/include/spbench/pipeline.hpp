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
#include <variant>
#include <vector>

#include "spbench/detail/built_pipeline.hpp"
#include "spbench/detail/keyed_state.hpp"
#include "spbench/detail/temporal_join.hpp"
#include "spbench/detail/unbounded_join.hpp"
#include "spbench/detail/window_transforms.hpp"
#include "spbench/query.hpp"
#include "spbench/top.hpp"

namespace spb {

template <class Value>
class Values;

namespace detail {

/// The output of one step. All copies share the pipeline, until write() takes the pipeline away.
struct StepOutput {
  [[nodiscard]] PipelineBase& pipeline() const {
    if (!*shared) throw InputError("a pipeline is used after its write()");
    return **shared;
  }
  [[nodiscard]] StepOutput then(const std::string& name,
                                std::unique_ptr<Transform> transform) const {
    return {.shared = shared,
            .step = pipeline().add(name, std::move(transform), {step}),
            .length = length};
  }
  [[nodiscard]] StepOutput with(const StepOutput& other, const std::string& name,
                                std::unique_ptr<Transform> transform,
                                std::optional<Time> its_length) const {
    if (other.shared != shared) throw InputError(name + " takes two outputs of one pipeline");
    return {.shared = shared,
            .step = pipeline().add(name, std::move(transform), {step, other.step}),
            .length = its_length};
  }
  /// Returns the one length of the values' windows, which a transform needs if its output does not
  /// derive from a single value. Throws InputError if the lengths differ.
  [[nodiscard]] Time one_length(const std::string& name) const {
    if (!length)
      throw InputError(name +
                       " follows a union of windows of different lengths, so its values would have "
                       "no bounds. Put it before the union.");
    return *length;
  }
  template <class In, class Out, class Each>
  [[nodiscard]] StepOutput by_row(const std::string& name, Each each,
                                  std::optional<Time> own_length = std::nullopt) const {
    return then(name, std::make_unique<RowByRow<In, Out, Each>>(std::move(each), own_length));
  }

  std::shared_ptr<std::unique_ptr<PipelineBase>> shared;
  std::size_t step;
  // The length of the values' windows, if they all have the same length.
  std::optional<Time> length = 1;
};
using Tap = StepOutput;  // The name in the first release.

}  // namespace detail

/// Values in time windows. A result's time is its window's start. If the values have keys, the
/// result is a pair of the key and the aggregate.
template <class Key, class Value>
class [[nodiscard]] InWindows {
 public:
  /// `length` is that of the results' bounds, if it is not that of the windows.
  InWindows(detail::StepOutput output, const Windows& windows,
            std::optional<Time> length = std::nullopt)
      : output_(std::move(output)), windows_(windows) {
    windows.check();
    if (windows.by_count)
      throw InputError("a pipeline's values have no order, and so no count windows");
    if (windows.lateness != 0 && windows.lateness != output_.pipeline().windows().lateness)
      throw InputError(
          "lateness is the whole stream's, and not one window's. Use -param lateness.");
    output_.length = length.value_or(windows.window);
  }

  /// `initial`, `add` and `combine` are as in fold() and combine() of query.hpp.
  template <class Result, class Add, class Combine>
  auto aggregate(Result initial, Add add, Combine combine) const {
    return finish(
        detail::Incremental<Result, Add, Combine>{
            .initial = std::move(initial), .add = add, .combine = combine},
        std::identity());
  }
  /// `function(const Value&, const Value&)` returns a Value, which must not depend on the order of
  /// the values.
  template <class Function>
  auto reduce(Function function) const {
    using Some = std::optional<Value>;
    const auto add = [function](Some& so_far, const auto& more) {
      if (const Some next = more) so_far = so_far ? function(*so_far, *next) : *next;
    };
    return finish(
        detail::Incremental<Some, decltype(add), decltype(add)>{
            .initial = {}, .add = add, .combine = add},
        [](const Some& result) { return result.value(); });
  }

  /// Gives each value of a window that fewer than `places` others beat, so ties are included.
  /// `score_of` is a function or a pointer to a member.
  template <class ScoreOf>
  auto top(std::size_t places, ScoreOf score_of) const {
    using Best = Top<detail::Gives<ScoreOf, Value>, Value>;
    const auto best = aggregate(
        Best(places),
        [score_of](Best& so_far, const Value& value) {
          so_far.add(std::invoke(score_of, value), value);
        },
        [](Best& so_far, const Best& more) { so_far.add(more); });
    if constexpr (std::same_as<Key, detail::NoKey>) {
      return best.template flat_map<Value>([](const Best& all, const auto& emit) {
        for (const auto& each : all.entries()) emit(each.second);
      });
    } else {
      return best.template flat_map<std::pair<Key, Value>>([](const auto& all, const auto& emit) {
        for (const auto& each : all.second.entries()) emit({all.first, each.second});
      });
    }
  }

  /// Calls `function(key, values, others, emit)` for each key of each window, with a std::span of
  /// each side's values in no set order. One of the two may be empty.
  template <class Out, class Other, class Function>
  Values<Out> cogroup(const InWindows<Key, Other>& others, Function function) const {
    if (windows_.window != others.windows_.window || windows_.slide != others.windows_.slide)
      throw InputError("both sides of a join within windows need the same windows");
    using Either = std::variant<Value, Other>;
    using Both = std::pair<std::vector<Value>, std::vector<Other>>;
    const auto add = [](Both& both, const Either& one) {
      one.index() == 0 ? both.first.push_back(std::get<0>(one))
                       : both.second.push_back(std::get<1>(one));
    };
    const auto combine = [](Both& both, const Both& more) {
      both.first.insert(both.first.end(), more.first.begin(), more.first.end());
      both.second.insert(both.second.end(), more.second.begin(), more.second.end());
    };
    const detail::StepOutput united =
        as_side<0, Either>().with(others.template as_side<1, Either>(), "Union",
                                  std::make_unique<detail::UnionTransform>(), std::nullopt);
    return InWindows<Key, Either>(united, windows_)
        .aggregate(Both{}, add, combine)
        .template flat_map<Out>([function](const std::pair<Key, Both>& each, const auto& emit) {
          function(each.first, std::span(each.second.first), std::span(each.second.second), emit);
        });
  }

  /// Calls `pair(key, value, other)` for every two values that have the same key and window.
  template <class Other, class Pair>
  auto join(const InWindows<Key, Other>& others, Pair pair) const {
    return cogroup<detail::Gives<Pair, Key, Value, Other>>(
        others, [pair](const Key& key, auto lefts, auto rights, const auto& emit) {
          for (const Value& left : lefts) {
            for (const Other& right : rights) emit(pair(key, left, right));
          }
        });
  }

 private:
  template <class, class>
  friend class InWindows;

  template <std::size_t kSide, class Either>
  [[nodiscard]] detail::StepOutput as_side() const {
    return output_.by_row<detail::Rows<Key, Value>, detail::Rows<Key, Either>>(
        "Side", [](const auto& row, auto& out) {
          out.emplace_back(row, row.key, Either(std::in_place_index<kSide>, row.value));
        });
  }

  template <class Function, class Unwrap>
  auto finish(const Function& function, Unwrap unwrap) const {
    using Results = detail::Rows<Key, typename Function::Result>;
    using Unwrapped = detail::Gives<Unwrap, typename Function::Result>;
    using Out =
        std::conditional_t<std::same_as<Key, detail::NoKey>, Unwrapped, std::pair<Key, Unwrapped>>;
    const WindowKernels kernels{
        .windows = windows_,
        .make_stage = [function, owner = &output_.pipeline()](const StageSpec& spec)
            -> WindowStage& {  // Panes never overlap, so only these two of a query's kinds of stage
                               // need compiling.
          if (spec.input == StageSpec::Input::records)
            return owner->keep(
                std::make_unique<detail::Slides<Key, Value, Function>>(spec, function));
          return owner->keep(
              function.over_results().template make_stage<Key, typename Function::Result>(spec));
        },
        .make_results = [] { return std::make_unique<Results>(); }};
    const detail::StepOutput merged =
        output_.then("Window", std::make_unique<PaneTransform>(kernels))
            .then("Merge", std::make_unique<MergeTransform>(kernels, false));
    return Values<Out>(merged.by_row<Results, detail::Plain<Out>>(
        "Results",
        [unwrap](const auto& row, auto& out) {
          if constexpr (std::same_as<Key, detail::NoKey>) {
            out.emplace_back(row, detail::NoKey{}, unwrap(row.value));
          } else {
            out.emplace_back(row, detail::NoKey{}, Out(row.key, unwrap(row.value)));
          }
        },
        output_.length));
  }

  detail::StepOutput output_;
  Windows windows_;
};

/// Values with keys.
template <class Key, class Value>
class [[nodiscard]] Groups {
 public:
  explicit Groups(detail::StepOutput output) : output_(std::move(output)) {}

  InWindows<Key, Value> window(const Windows& windows) const { return {output_, windows}; }

  /// Calls `pair(key, value, other)` for every two values that have the same key, and times that
  /// differ by at most `within_ms`. The result has the later of the two times.
  template <class Other, class Pair>
  auto join(const Groups<Key, Other>& others, Time within_ms, Pair pair) const {
    using Out = detail::Gives<Pair, Key, Value, Other>;
    if (within_ms < 0 || within_ms > Windows::kLongest)
      throw InputError("a join's reach must be from 0 to 10^14");
    const Time length = std::max(output_.one_length("a join"), others.output_.one_length("a join"));
    return Values<Out>(
        output_.with(others.output_, "Join",
                     std::make_unique<detail::TemporalJoin<Key, Value, Other, Out, Pair>>(
                         within_ms, std::move(pair), length),
                     length));
  }

  /// Calls `pair` for every two values that have the same key, at any times, as soon as both have
  /// come. Every value is kept until the stream ends.
  template <class Other, class Pair>
  auto join(const Groups<Key, Other>& others, Pair pair) const {
    using Out = detail::Gives<Pair, Key, Value, Other>;
    const Time length = std::max(output_.one_length("a join"), others.output_.one_length("a join"));
    auto transform = std::make_unique<detail::UnboundedJoin<Key, Value, Other, Out, Pair>>(
        std::move(pair), length);
    return Values<Out>(output_.with(others.output_, "Join", std::move(transform), length));
  }

  /// Keeps a state and timers for each key. The two functions are called as
  ///
  ///     on_value(const Key&, const Value&, KeyContext<State, Out>&)
  ///     on_timer(const Key&, KeyContext<State, Out>&)
  ///
  /// A key's calls come one at a time, in order of time. Values with the same time come in no set
  /// order. At the end of the stream every timer goes off, so a timer must not always set another.
  template <class State, class Out, class OnValue, class OnTimer>
  Values<Spanning<Out>> with_state(OnValue on_value, OnTimer on_timer) const {
    detail::StepOutput next = output_.then(
        "State", std::make_unique<detail::KeyedState<Key, Value, State, Out, OnValue, OnTimer>>(
                     std::move(on_value), std::move(on_timer)));
    next.length = 1;
    return Values<Spanning<Out>>(std::move(next));
  }

  /// Folds each key's sessions with `add(Result&, const Value&)`, in order of time. A value more
  /// than `gap_ms` after the last one starts a new session. A session's bounds are its first time,
  /// and its last time plus `gap_ms`.
  template <class Result, class Add>
  auto sessions(Time gap_ms, Result initial, Add add) const {
    if (gap_ms < 1 || gap_ms > Windows::kLongest)
      throw InputError("a session's gap must be from 1 to 10^14");
    struct Session {
      Time start;
      Time end;
      Result result;
    };
    using Context = KeyContext<Session, std::pair<Key, Result>>;
    const auto on_value = [=](const Key& /*key*/, const Value& value, Context& context) {
      if (!context.state) {
        context.state = Session{.start = context.now(), .end = 0, .result = initial};
        context.set_timer(context.now() + gap_ms + 1);
      }
      context.state->end = context.now() + gap_ms;
      add(context.state->result, value);
    };
    // A session has one timer, which is set again if the session has grown since.
    const auto on_timer = [](const Key& key, Context& context) {
      Session& session = context.state.value();
      if (session.end >= context.now()) {
        context.set_timer(session.end + 1);
        return;
      }
      context.emit(session.start, session.end, {key, std::move(session.result)});
      context.state.reset();
    };
    return with_state<Session, std::pair<Key, Result>>(on_value, on_timer);
  }

 private:
  template <class, class>
  friend class Groups;
  detail::StepOutput output_;
};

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
