// Builds a chain of operators from plain functions, each with its own types:
//
//     SPB_APPLICATION(setup) {
//       return spb::chain::lines(setup)
//           .map("Parse", [](const std::string& line) { return parse(line); })
//           .filter("Failed", [](const Request& request) { return request.status >= 500; })
//           .keyed("Count", &Request::host, 0, [](int& count, const Request&) { return ++count; })
//           .write("count", [](spb::ResultLine& line, int count) { line(count); });
//     }
//
// Each replica of a step has its own copy of the step's function. A value must own its data,
// and so may not be a view of an earlier one.
#pragma once

#include <concepts>
#include <cstdint>
#include <functional>
#include <memory>
#include <ranges>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "spbench/detail/built_chain.hpp"
#include "spbench/line_reader.hpp"

namespace spb::chain {

/// What the function of `flat_map<T>` calls with each of its outputs.
template <class T>
using Emit = detail::chains::Emit<T>;

/// `Ts` are the types of the items, and of each step's outputs. Each call uses up the builder.
template <class Source, class Steps, class... Ts>
class [[nodiscard]] Builder {
 public:
  using Item = std::tuple_element_t<0, std::tuple<Ts...>>;
  using Value = std::tuple_element_t<sizeof...(Ts) - 1, std::tuple<Ts...>>;

  Builder(Setup setup, Source source, Steps steps)
      : setup_(std::move(setup)), source_(std::move(source)), steps_(std::move(steps)) {}

  /// `function(value)` returns the value to pass on. An empty std::optional drops the value.
  /// A function that returns nothing changes the value in place.
  template <class Function>
  auto map(const std::string& name, Function function) && {
    return stateless<detail::chains::OutputOf<Function, Value>>(
        name, [function = std::move(function)](Value& value, auto& emit) mutable {
          emit.result_of(function, value);
        });
  }

  /// Passes on the values for which `keeps(value)` is true.
  template <class Predicate>
  auto filter(const std::string& name, Predicate keeps) && {
    return stateless<Value>(name, [keeps = std::move(keeps)](Value& value, auto& emit) mutable {
      if (std::invoke(keeps, std::as_const(value))) emit.pass(value);
    });
  }

  /// `function(value, emit)` calls `emit` with any number of values of the type `Out`.
  template <class Out, class Function>
  auto flat_map(const std::string& name, Function function) && {
    return stateless<Out>(name, std::move(function));
  }
  /// `function(value)` returns a range, such as a vector, of the values to pass on.
  template <class Function>
  auto flat_map(const std::string& name, Function function) && {
    using Out = std::ranges::range_value_t<detail::chains::ResultOf<Function, Value>>;
    return stateless<Out>(name, [function = std::move(function)](Value& value, auto& emit) mutable {
      using Range = std::invoke_result_t<Function&, Value&>;
      constexpr bool kOwns = !std::is_reference_v<Range> && !std::ranges::view<Range>;
      for (auto&& each : std::invoke(function, value)) {
        if constexpr (kOwns) {
          emit(Out(std::move(each)));
        } else {
          emit(Out(each));
        }
      }
    });
  }

  /// Works like map(), with `function(state, value)`. Each key has its own state, which starts as
  /// `initial`, and gets its values in stream order. A PPI may give the keys to several workers.
  /// `key_of` is a member, or a function that returns a number, a string, or any type with == and
  /// a member hash().
  template <class KeyOf, class State, class Function>
  auto keyed(const std::string& name, KeyOf key_of, State initial, Function function) && {
    return then<detail::chains::OutputOf<Function, Value, State>>(
        detail::chains::KeyedStep<Value, KeyOf, State, Function>{.name = name,
                                                                 .key_of = std::move(key_of),
                                                                 .initial = std::move(initial),
                                                                 .function = std::move(function)});
  }

  /// Works like map(), with `function(state, value)`. One state gets all values in stream order.
  template <class State, class Function>
  auto serial(const std::string& name, State initial, Function function) && {
    auto apply = [state = std::move(initial), function = std::move(function)](
                     Value& value, auto& emit) mutable { emit.result_of(function, value, state); };
    return then<detail::chains::OutputOf<Function, Value, State>>(
        detail::chains::Step<decltype(apply)>{
            .name = name, .kind = OperatorKind::serial, .apply = std::move(apply)});
  }

  /// In the reference run of `-test-result`, `verify(item, results)` gets each item in turn, with
  /// the results that it caused. It throws WrongOutput if they are wrong. Only on_close() and
  /// write() may follow.
  auto check(std::function<void(const Item&, const std::vector<Value>&)> verify) &&
    requires std::copy_constructible<Item> && std::copy_constructible<Value>
  {
    return Complete(std::move(*this)).check(std::move(verify));
  }
  /// Calls `function` once, after the clock has stopped. Only check() and write() may follow.
  auto on_close(std::function<void()> function) && {
    return Complete(std::move(*this)).on_close(std::move(function));
  }
  /// Ends the chain. `write_result(line, result)` writes each result to a ResultLine, in stream
  /// order. The output starts with `header`, unless that is empty.
  template <class Write>
  std::unique_ptr<Application> write(std::string header, Write write_result) && {
    return Complete(std::move(*this)).write(std::move(header), std::move(write_result));
  }
  /// Ends a chain whose results are strings or numbers, each of which is a line of the output.
  std::unique_ptr<Application> write() && { return Complete(std::move(*this)).write(); }

 private:
  /// A chain that has all its steps.
  class [[nodiscard]] Complete {
   public:
    explicit Complete(Builder&& builder) : builder_(std::move(builder)) {}

    Complete check(std::function<void(const Item&, const std::vector<Value>&)> verify) &&
      requires std::copy_constructible<Item> && std::copy_constructible<Value>
    {
      ending_.check = std::move(verify);
      return std::move(*this);
    }
    Complete on_close(std::function<void()> function) && {
      ending_.on_close = std::move(function);
      return std::move(*this);
    }
    template <class Write>
    std::unique_ptr<Application> write(std::string header, Write write_result) && {
      return std::make_unique<detail::chains::BuiltChain<Source, Steps, Write, Ts...>>(
          std::move(builder_.setup_), std::move(builder_.source_), std::move(builder_.steps_),
          std::move(header), std::move(write_result), std::move(ending_));
    }
    std::unique_ptr<Application> write() && {
      return std::move(*this).write("", [](ResultLine& line, const Value& result) {
        if constexpr (std::is_arithmetic_v<Value>) {
          line(result);
        } else {
          line.text(result);
        }
      });
    }

   private:
    Builder builder_;
    detail::chains::Ending<Item, Value> ending_;
  };

  template <class Out, class Apply>
  auto stateless(const std::string& name, Apply apply) {
    return then<Out>(detail::chains::Step<Apply>{
        .name = name, .kind = OperatorKind::stateless, .apply = std::move(apply)});
  }

  template <class Out, class Step>
  auto then(Step step) {
    auto steps = std::tuple_cat(std::move(steps_), std::make_tuple(std::move(step)));
    return Builder<Source, decltype(steps), Ts..., Out>(std::move(setup_), std::move(source_),
                                                        std::move(steps));
  }

  Setup setup_;
  Source source_;
  Steps steps_;
};

/// The items are the lines of the file that `-input` names, as std::string. For an input class,
/// they are `generate(position)`, where the positions count from 0 in each pass.
template <class Generate = std::nullptr_t>
auto lines(const Setup& setup, Generate generate = nullptr) {
  auto open = [](const Setup& given) { return LineReader(given); };
  auto read = [](LineReader& file, auto& items, std::uint32_t index) {
    return file.read(items.add_stale(index));
  };
  using Source = detail::chains::Input<decltype(open), decltype(read), Generate>;
  return Builder<Source, std::tuple<>, std::string>(
      setup, {.open = open, .read = std::move(read), .generate = std::move(generate)}, {});
}

/// The items are `parse(record)` for each record of the CSV file that `-input` names. `parse` gets
/// a CsvReader that has those `columns`. For an input class, the items are `generate(position)`.
template <class Parse, class Generate = std::nullptr_t>
auto records(const Setup& setup, std::vector<std::string> columns, Parse parse,
             Generate generate = nullptr) {
  auto open = [names = std::move(columns)](const Setup& given) { return CsvReader(given, names); };
  auto read = [to_item = std::move(parse)](CsvReader& file, auto& items,
                                           std::uint32_t index) mutable {
    const std::size_t bytes = file.read();
    items.add_made([&] { return to_item(std::as_const(file)); }, index);
    return bytes;
  };
  using Source = detail::chains::Input<decltype(open), decltype(read), Generate>;
  return Builder<Source, std::tuple<>, std::invoke_result_t<Parse&, const CsvReader&>>(
      setup, {.open = std::move(open), .read = std::move(read), .generate = std::move(generate)},
      {});
}

/// The items are `generate(position)`, as many as the input class has.
template <class Generate>
auto generated(const Setup& setup, Generate generate) {
  using Source = detail::chains::Input<std::nullptr_t, std::nullptr_t, Generate>;
  return Builder<Source, std::tuple<>, std::invoke_result_t<Generate&, std::uint64_t>>(
      setup, {.open = nullptr, .read = nullptr, .generate = std::move(generate)}, {});
}

}  // namespace spb::chain
