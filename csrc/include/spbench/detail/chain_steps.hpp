// The steps of a chain that chain.hpp builds, as operators. Step `At` reads the rows at `At` in the
// payload, and writes those at `At + 1`.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "spbench/application.hpp"
#include "spbench/detail/rows.hpp"
#include "spbench/key_table.hpp"

namespace spb::detail::chains {

/// The values that a batch has between two steps, each with the item of the batch that caused it.
template <class T>
struct Values {
  struct Row {
    T value;
    std::uint32_t cause;
  };

  [[nodiscard]] std::span<Row> rows() noexcept { return {all.data(), size}; }
  /// An earlier batch's value is assigned to, so that a value's own memory can be used again.
  template <class Value>
  [[gnu::always_inline]] void add(Value&& value, std::uint32_t cause) {
    if (size == all.size()) [[unlikely]] {
      all.push_back({.value = T(std::forward<Value>(value)), .cause = cause});
    } else {
      all[size].value = std::forward<Value>(value);
      all[size].cause = cause;
    }
    ++size;
  }

  std::vector<Row> all;  // The vector may be longer than `size`.
  std::size_t size = 0;
  // The workers of a keyed step put their outputs here, each at the index of its input.
  std::vector<std::optional<T>> scattered;
};

template <class... Ts>
struct ChainPayload final : Payload {
  template <std::size_t At>
  static auto& at(const Batch& batch) noexcept {
    return std::get<At>(batch.payload<ChainPayload>().values);
  }
  std::tuple<Values<Ts>...> values;
  // The reference run of -test-result keeps a copy of the items here.
  std::vector<std::tuple_element_t<0, std::tuple<Ts...>>> items;
};

template <class T>
struct WithoutOptional {
  using Type = T;
};
template <class T>
struct WithoutOptional<std::optional<T>> {
  using Type = T;
};

/// Gives the function the value to keep, or else to change in place.
template <class Function, class T, class... State>
decltype(auto) apply_to(Function& function, T& value, State&... state) {
  if constexpr (std::invocable<Function&, State&..., T&&>) {
    return std::invoke(function, state..., std::move(value));
  } else {
    return std::invoke(function, state..., value);
  }
}

template <class Function, class T, class... State>
using ResultOf = std::remove_cvref_t<decltype(apply_to(
    std::declval<Function&>(), std::declval<T&>(), std::declval<State&>()...))>;
/// The type that a step passes on, whose function may return an optional.
template <class Function, class T, class... State>
using OutputOf = WithoutOptional<ResultOf<Function, T, State...>>::Type;

/// What a step passes its outputs to.
template <class T>
class Emit {
 public:
  Emit(Values<T>& out, std::uint32_t cause) noexcept : out_(&out), cause_(cause) {}

  void operator()(const T& value) { out_->add(value, cause_); }
  void operator()(T&& value) { out_->add(std::move(value), cause_); }
  void if_any(T&& value) { (*this)(std::move(value)); }
  void if_any(std::optional<T>&& value) {
    if (value) (*this)(*std::move(value));
  }

 private:
  Values<T>* out_;
  std::uint32_t cause_;
};

/// A stateless or a serial step. Each replica has its own copy of `apply`, which takes a value and
/// an Emit.
template <class Apply>
struct Step {
  template <class Data, std::size_t At>
  [[nodiscard]] OperatorSpec spec() const {
    class Instance final : public Operator {
     public:
      explicit Instance(Apply given) : apply_(std::move(given)) {}
      void process(Batch& batch) override {
        auto& out = Data::template at<At + 1>(batch);
        out.size = 0;
        for (auto& row : Data::template at<At>(batch).rows()) {
          Emit emit(out, row.cause);
          apply_(row.value, emit);
        }
      }

     private:
      Apply apply_;
    };
    return {.name = name, .kind = kind, .make = [copy = apply] {
              return std::make_unique<Instance>(copy);
            }};
  }

  std::string name;
  OperatorKind kind;
  Apply apply;
};

template <class Key>
using StoredKey = std::conditional_t<std::convertible_to<Key, std::string_view>, std::string, Key>;

template <class In, class KeyOf, class State, class Function>
struct KeyedStep {
  using Key = StoredKey<std::remove_cvref_t<std::invoke_result_t<const KeyOf&, const In&>>>;

  template <class Data, std::size_t At>
  class Instance final : public Operator {
   public:
    explicit Instance(KeyedStep given) : step_(std::move(given)) {}

    void process(Batch& batch) override {
      auto& out = Data::template at<At + 1>(batch);
      out.size = 0;
      for (auto& row : Data::template at<At>(batch).rows())
        Emit(out, row.cause).if_any(update(row.value));
    }
    void process_part(Batch& batch, std::span<const std::uint32_t> rows) override {
      auto& out = Data::template at<At + 1>(batch);
      for (const std::uint32_t row : rows)
        out.scattered[row] = update(Data::template at<At>(batch).all[row].value);
    }

   private:
    ResultOf<Function, In, State> update(In& value) {
      return apply_to(step_.function, value,
                      state_of(std::invoke(step_.key_of, std::as_const(value))));
    }
    State& state_of(const Key& key) {
      return states_[states_.find_or_add(hash_of(key), key, step_.initial)].value;
    }
    State& state_of(std::string_view key)
      requires std::same_as<Key, std::string>
    {
      return state_of(key_.assign(key));
    }

    KeyedStep step_;
    KeyTable<Key, State> states_;
    std::string key_;
  };

  template <class Data, std::size_t At>
  [[nodiscard]] OperatorSpec spec() const {
    return {.name = name,
            .kind = OperatorKind::keyed,
            .make = [copy = *this] { return std::make_unique<Instance<Data, At>>(copy); },
            .key =
                [key = key_of](const Batch& batch, std::size_t row) {
                  return hash_of(
                      std::invoke(key, std::as_const(Data::template at<At>(batch).all[row].value)));
                },
            .before_parts =
                [](Batch& batch) {
                  const std::size_t rows = Data::template at<At>(batch).size;
                  Data::template at<At + 1>(batch).scattered.resize(rows);
                  return rows;
                },
            .after_parts =
                [](Batch& batch) {
                  auto& out = Data::template at<At + 1>(batch);
                  out.size = 0;
                  for (std::size_t row = 0; row < out.scattered.size(); ++row)
                    Emit(out, Data::template at<At>(batch).all[row].cause)
                        .if_any(std::move(out.scattered[row]));
                }};
  }

  std::string name;
  KeyOf key_of;
  State initial;
  Function function;
};

}  // namespace spb::detail::chains
