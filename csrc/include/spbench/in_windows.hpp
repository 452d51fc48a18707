// The calls of pipeline.hpp that follow window().
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <utility>
#include <variant>
#include <vector>

#include "spbench/detail/step_output.hpp"
#include "spbench/query.hpp"
#include "spbench/top.hpp"
#include "spbench/window_transforms.hpp"

namespace spb {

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

}  // namespace spb
