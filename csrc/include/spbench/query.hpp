// Builds a window query, which then runs under every window pattern and runtime:
//
//     SPB_APPLICATION(setup) {
//       return spb::from(setup, spb::generate(setup, 1'000'000, make_sale))
//           .filter([](const Sale& sale) { return sale.cents > 0; })
//           .key_by(&Sale::shop, &Sale::cents)
//           .window()
//           .fold(0L, [](long& sum, long cents) { sum += cents; })
//           .combine([](long& sum, long other) { sum += other; })
//           .write("shop,cents", [](spb::Lines& line, int shop, long sum) { line(shop, sum); });
//     }
//
// The functions are called from several threads at once, and those before window() may be called
// twice for one record. They must therefore change nothing but their arguments.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>
#include <type_traits>
#include <utility>

#include "spbench/detail/built_query.hpp"
#include "spbench/lines.hpp"
#include "spbench/records.hpp"
#include "spbench/word.hpp"

namespace spb {
namespace detail {

template <class Function, class... Arguments>
using Gives = std::remove_cvref_t<std::invoke_result_t<const Function&, const Arguments&...>>;

struct Itself {
  void operator()(const auto& record, const auto& emit) const { emit(record); }
};

/// A query's leading filters are kept apart from its other steps, so that they can run without a
/// branch.
template <class Keep, class Rest>
struct StepList {
  Keep keeps;
  Rest rest;
};

/// The source and the steps that a query has before its windows.
template <class Record, class Steps>
struct QueryPrefix {
  const Setup* setup;
  std::unique_ptr<RecordSource<Record>> source;
  Steps steps;

  template <class Keep, class Rest>
  QueryPrefix<Record, StepList<Keep, Rest>> with(Keep keeps, Rest rest) && {
    return {.setup = setup,
            .source = std::move(source),
            .steps = {.keeps = std::move(keeps), .rest = std::move(rest)}};
  }
  /// Appends `step`, which is called with each value that the earlier steps give, and with a
  /// callback for the values that it gives.
  template <class Step>
  auto then(Step step) && {
    auto joined = [first = steps.rest, step](const Record& record, const auto& emit) {
      first(record, [&](const auto& value) { step(value, emit); });
    };
    return std::move(*this).with(steps.keeps, std::move(joined));
  }
};
template <class Record, class Steps>
using Front = QueryPrefix<Record, Steps>;  // The name in the first release.

}  // namespace detail

/// Windows with their function.
template <class Key, class Value, class Function, class Record, class Steps>
class [[nodiscard]] Aggregated {
 public:
  Aggregated(detail::QueryPrefix<Record, Steps> prefix, const Windows& windows, Function function)
      : prefix_(std::move(prefix)), windows_(windows), function_(std::move(function)) {}

  /// Lets a window be computed in parts, whose sizes and order must make no difference. After
  /// fold(), the function is `(Result&, const Result&)`. After apply(), it is
  /// `Result(std::span<const Result>)`.
  template <class Combine>
  auto combine(Combine given) && {
    auto function = function_.combined_by(std::move(given));
    return Aggregated<Key, Value, decltype(function), Record, Steps>(std::move(prefix_), windows_,
                                                                     std::move(function));
  }

  /// Ends the query. `lines` is called as `(Lines&, const Key&, const Result&)`, without the key if
  /// the query has none. `columns` names the fields that it writes, with commas between them. An
  /// engine may call a lambda that captures nothing from several threads at once, and any other
  /// from one at a time.
  template <class Write>
  std::unique_ptr<Query> write(const std::string& columns, Write lines) && {
    auto sink = std::make_unique<
        detail::TableSink<Key, typename Function::Result, Write, std::is_empty_v<Write>>>(
        *prefix_.setup, columns, std::move(lines));
    return std::make_unique<detail::BuiltQuery<Record, Key, Value, Steps, Function>>(
        std::move(prefix_.source), std::move(prefix_.steps), windows_, std::move(function_),
        std::move(sink));
  }

 private:
  detail::QueryPrefix<Record, Steps> prefix_;
  Windows windows_;
  Function function_;
};

/// Values in windows. A window with no value has no result.
template <class Key, class Value, class Record, class Steps>
class [[nodiscard]] Windowed {
 public:
  Windowed(detail::QueryPrefix<Record, Steps> prefix, const Windows& windows)
      : prefix_(std::move(prefix)), windows_(windows) {
    windows.check();
  }

  /// Aggregates incrementally: `add(Result&, const Value&)` gets each value as it comes. With
  /// combine(), `initial` must leave unchanged any result that it is combined with.
  template <class Result, class Add>
  auto fold(Result initial, Add add) && {
    return with(detail::Incremental<Result, Add>{
        .initial = std::move(initial), .add = std::move(add), .combine = {}});
  }
  /// `view(std::span<const Value>)` gets a whole window, in order of time and then of arrival.
  template <class View>
  auto apply(View view) && {
    return with(detail::Whole<detail::Gives<View, std::span<const Value>>, View>{
        .view = std::move(view), .combine = {}});
  }

 private:
  template <class Function>
  auto with(Function function) {
    return Aggregated<Key, Value, Function, Record, Steps>(std::move(prefix_), windows_,
                                                           std::move(function));
  }

  detail::QueryPrefix<Record, Steps> prefix_;
  Windows windows_;
};

/// Values with keys.
template <class Key, class Value, class Record, class Steps>
class [[nodiscard]] Keyed {
 public:
  explicit Keyed(detail::QueryPrefix<Record, Steps> prefix) : prefix_(std::move(prefix)) {}

  Windowed<Key, Value, Record, Steps> window(const Windows& windows) && {
    return {std::move(prefix_), windows};
  }
  /// Uses the windows that `-param` gives.
  auto window() && {
    const Windows windows = Windows::of(prefix_.setup->params);
    return std::move(*this).window(windows);
  }

 private:
  detail::QueryPrefix<Record, Steps> prefix_;
};

/// Values that derive from records. Each value keeps its record's time, and must not point into the
/// record.
template <class Value, class Record, class Steps>
class [[nodiscard]] Flow {
 public:
  explicit Flow(detail::QueryPrefix<Record, Steps> prefix) : prefix_(std::move(prefix)) {}

  /// `function(const Value&, emit)` calls `emit(const Out&)` any number of times.
  template <class Out, class Function>
  auto flat_map(Function function) && {
    auto prefix = std::move(prefix_).then(
        [function = std::move(function)](const Value& value, const auto& emit) {
          function(value, [&](const Out& out) { emit(out); });
        });
    return Flow<Out, Record, decltype(prefix.steps)>(std::move(prefix));
  }
  template <class Function>
  auto map(Function function) && {
    return std::move(*this).template flat_map<detail::Gives<Function, Value>>(
        [function](const Value& value, const auto& emit) { emit(std::invoke(function, value)); });
  }
  template <class Keep>
  auto filter(Keep keep) && {
    if constexpr (std::same_as<decltype(Steps::rest), detail::Itself>) {
      auto both = [first = prefix_.steps.keeps, keep](const Record& record) -> bool {
        return first(record) && std::invoke(keep, record);
      };
      auto prefix = std::move(prefix_).with(std::move(both), detail::Itself{});
      return Flow<Value, Record, decltype(prefix.steps)>(std::move(prefix));
    } else {
      return std::move(*this).template flat_map<Value>(
          [keep](const Value& value, const auto& emit) {
            if (std::invoke(keep, value)) emit(value);
          });
    }
  }

  /// `key_of` gives each value's key, and `value_of` gives what the windows get. Each is a function
  /// or a pointer to a member. A key has `==` and `<`, and is a number or a string, or has `hash()`
  /// or std::hash.
  template <class KeyOf, class ValueOf = std::identity>
  auto key_by(KeyOf key_of, ValueOf value_of = {}) && {
    auto prefix = std::move(prefix_).then([key_of, value_of](const Value& value, const auto& emit) {
      emit(std::invoke(key_of, value), std::invoke(value_of, value));
    });
    return Keyed<detail::Gives<KeyOf, Value>, detail::Gives<ValueOf, Value>, Record,
                 decltype(prefix.steps)>(std::move(prefix));
  }

  /// Puts all values into the same windows, without keys.
  auto window(const Windows& windows) && { return std::move(*this).unkeyed().window(windows); }
  auto window() && { return std::move(*this).unkeyed().window(); }

 private:
  auto unkeyed() && {
    return std::move(*this).key_by([](const Value&) { return detail::NoKey{}; });
  }

  detail::QueryPrefix<Record, Steps> prefix_;
};

template <Timed Record>
auto from(const Setup& setup, std::unique_ptr<RecordSource<Record>> source) {
  return Flow<Record, Record, detail::StepList<detail::Every, detail::Itself>>(
      {.setup = &setup, .source = std::move(source), .steps = {}});
}

}  // namespace spb
