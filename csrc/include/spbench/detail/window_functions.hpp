// The two kinds of window function, and the stages that each gives.
#pragma once

#include <concepts>
#include <memory>
#include <span>

#include "spbench/detail/slides.hpp"
#include "spbench/detail/stages.hpp"
#include "spbench/detail/stores.hpp"

namespace spb::detail {

struct NoCombine {};

template <class R, class Add, class Combine = NoCombine>
struct Incremental {
  using Result = R;
  static constexpr bool kCombines = !std::same_as<Combine, NoCombine>;

  template <class Given>
  [[nodiscard]] Incremental<R, Add, Given> combined_by(Given given) const {
    return {.initial = initial, .add = add, .combine = given};
  }
  /// Returns the function that aggregates this function's own results.
  [[nodiscard]] Incremental<R, Combine, Combine> over_results() const {
    return {.initial = initial, .add = combine, .combine = combine};
  }
  [[nodiscard]] R view(std::span<const R> values) const {
    R result = initial;
    for (const R& each : values) add(result, each);
    return result;
  }

  template <class Key, class Value>
  [[nodiscard]] std::unique_ptr<WindowStage> make_stage(const StageSpec& spec) const {
    if (spec.in_slides && spec.grid.window() <= spec.grid.slide())
      return std::make_unique<Slides<Key, Value, Incremental>>(spec, *this);
    if constexpr (!kCombines) {
      if (spec.grid.window() > spec.grid.slide()) {
        return std::make_unique<KeyedWindows<Key, Value, Incremental, PerWindow<Incremental>>>(
            spec, *this);
      }
    }
    return std::make_unique<KeyedWindows<Key, Value, Incremental, Sliced<Incremental>>>(spec,
                                                                                        *this);
  }

  R initial;
  Add add;
  Combine combine;
};

template <class R, class View, class Combine = NoCombine>
struct Whole {
  using Result = R;
  static constexpr bool kCombines = !std::same_as<Combine, NoCombine>;

  template <class Given>
  [[nodiscard]] Whole<R, View, Given> combined_by(Given given) const {
    return {.view = view, .combine = given};
  }
  [[nodiscard]] Whole<R, Combine> over_results() const { return {.view = combine, .combine = {}}; }

  template <class Key, class Value>
  [[nodiscard]] std::unique_ptr<WindowStage> make_stage(const StageSpec& spec) const {
    return std::make_unique<KeyedWindows<Key, Value, Whole, Archive<Whole, Value>>>(spec, *this);
  }

  View view;
  Combine combine;
};

template <class Key, class Value, class Function>
std::unique_ptr<WindowStage> make_stage(const Function& function, const StageSpec& spec) {
  if (spec.input == StageSpec::Input::records)
    return function.template make_stage<Key, Value>(spec);
  if constexpr (Function::kCombines) {
    const auto second = function.over_results();
    if (spec.input == StageSpec::Input::panes)
      return second.template make_stage<Key, typename Function::Result>(spec);
    return std::make_unique<Reducer<Key, std::remove_const_t<decltype(second)>>>(second);
  } else {
    throw InputError(
        "the query has no combine(), so its windows cannot be computed in parts. Use key-farm or "
        "win-farm.");
  }
}

}  // namespace spb::detail
