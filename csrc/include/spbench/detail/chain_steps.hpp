// The steps of a chain that chain.hpp builds, as operators. Step `At` reads the rows at `At` in the
// payload, and writes those at `At + 1`.
#pragma once

#include <algorithm>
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

/// The values that a batch has between two steps, each with the item of the batch that caused it. A
/// step that filters values, or changes them in place, only points to those of an earlier step.
template <class T>
class Values {
 public:
  struct Row {
    T* value;
    std::uint32_t cause;
  };

  [[nodiscard]] std::span<const Row> rows() const noexcept { return {rows_.data(), size_}; }
  /// Keeps the first `size` rows.
  void truncate(std::size_t size) noexcept { size_ = size; }
  [[gnu::always_inline]] void point_to(T* value, std::uint32_t cause) {
    if (size_ == rows_.size()) [[unlikely]] {
      rows_.resize((2 * size_) + 1);
    }
    rows_[size_++] = {.value = value, .cause = cause};
  }
  /// Adds the value that `make` returns, which is built in its place and never moved.
  template <class Make>
  [[gnu::always_inline]] void add_made(Make make, std::uint32_t cause) {
    struct Conversion {
      operator T() const { return (*function)(); }  // NOLINT(misc-explicit-constructor)
      Make* function;
    };
    point_to(&next_cell().emplace(Conversion{&make}), cause);
  }
  /// Adds a value for the caller to fill. It may be an earlier batch's, with that one's memory.
  [[gnu::always_inline]] T& add_stale(std::uint32_t cause) {
    std::optional<T>& cell = next_cell();
    T& value = cell ? *cell : cell.emplace();
    point_to(&value, cause);
    return value;
  }
  /// The workers of a keyed step put their outputs in these, each at the index of its input.
  [[nodiscard]] std::vector<std::optional<T>>& cells() noexcept { return cells_; }

 private:
  [[gnu::always_inline]] std::optional<T>& next_cell() {
    if (size_ >= cells_.size()) [[unlikely]] {
      grow();
    }
    return cells_[size_];
  }
  [[gnu::noinline]] void grow() {
    std::vector<std::optional<T>> larger((2 * size_) + 1);
    for (std::size_t row = 0; row < std::min(size_, cells_.size()); ++row) {
      std::optional<T>& cell = cells_[row];
      if (cell && rows_[row].value == &*cell)
        rows_[row].value = &larger[row].emplace(*std::move(cell));
    }
    cells_.swap(larger);
  }

  // Both vectors may be longer than `size_`.
  std::vector<Row> rows_;
  std::vector<std::optional<T>> cells_;
  std::size_t size_ = 0;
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

/// A function that takes the value by reference and returns nothing changes it in place.
template <class Function, class T, class... State>
concept InPlace = requires(Function& function, T& value, State&... state) {
  { std::invoke(function, state..., value) } -> std::same_as<void>;
};

/// Lets the function keep the value, if it takes an rvalue.
template <class Function, class T, class... State>
decltype(auto) apply_to(Function& function, T& value, State&... state) {
  if constexpr (!InPlace<Function, T, State...> && std::invocable<Function&, State&..., T&&>) {
    return std::invoke(function, state..., std::move(value));
  } else {
    return std::invoke(function, state..., value);
  }
}

template <class Function, class T, class... State>
using ResultOf = std::remove_cvref_t<decltype(apply_to(
    std::declval<Function&>(), std::declval<T&>(), std::declval<State&>()...))>;
/// The type that a step passes on, whose function may return an optional, or nothing.
template <class Function, class T, class... State>
using OutputOf =
    std::conditional_t<InPlace<Function, T, State...>, T,
                       typename WithoutOptional<ResultOf<Function, T, State...>>::Type>;

/// What a step passes its outputs to.
template <class T>
class Emit {
 public:
  Emit(Values<T>& out, std::uint32_t cause) noexcept : out_(&out), cause_(cause) {}

  void operator()(const T& value) {
    out_->add_made([&] { return value; }, cause_);
  }
  void operator()(T&& value) {
    out_->add_made([&] { return std::move(value); }, cause_);
  }
  /// Passes on the step's own input.
  void pass(T& input) { out_->point_to(&input, cause_); }
  /// Applies the function of a map, or of a step with state, and passes on what it gives.
  template <class Function, class In, class... State>
  [[gnu::always_inline]] void result_of(Function& function, In& value, State&... state) {
    if constexpr (InPlace<Function, In, State...>) {
      apply_to(function, value, state...);
      pass(value);
    } else if constexpr (std::same_as<ResultOf<Function, In, State...>, T>) {
      out_->add_made([&]() -> T { return apply_to(function, value, state...); }, cause_);
    } else if (std::optional<T> result = apply_to(function, value, state...)) {
      (*this)(*std::move(result));
    }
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
        out.truncate(0);
        for (const auto& row : Data::template at<At>(batch).rows()) {
          Emit emit(out, row.cause);
          apply_(*row.value, emit);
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
  static constexpr bool kInPlace = InPlace<Function, In, State>;

  template <class Data, std::size_t At>
  class Instance final : public Operator {
   public:
    explicit Instance(KeyedStep given) : step_(std::move(given)) {}

    void process(Batch& batch) override {
      auto& out = Data::template at<At + 1>(batch);
      out.truncate(0);
      for (const auto& [value, cause] : Data::template at<At>(batch).rows())
        Emit(out, cause).result_of(step_.function, *value, state_of(*value));
    }
    void process_part(Batch& batch, std::span<const std::uint32_t> rows) override {
      for (const std::uint32_t row : rows) {
        In& value = *Data::template at<At>(batch).rows()[row].value;
        if constexpr (kInPlace) {
          apply_to(step_.function, value, state_of(value));
        } else {
          Data::template at<At + 1>(batch).cells()[row] =
              apply_to(step_.function, value, state_of(value));
        }
      }
    }

   private:
    State& state_of(const In& value) {
      const auto& key = std::invoke(step_.key_of, value);
      if constexpr (std::same_as<std::remove_cvref_t<decltype(key)>, Key>) {
        return states_[states_.find_or_add(hash_of(key), key, step_.initial)].value;
      } else {
        text_key_ = std::string_view(key);
        return states_[states_.find_or_add(hash_of(text_key_), text_key_, step_.initial)].value;
      }
    }

    KeyedStep step_;
    KeyTable<Key, State> states_;
    std::string text_key_;
  };

  template <class Data, std::size_t At>
  static std::size_t make_cells(Batch& batch) {
    const std::size_t rows = Data::template at<At>(batch).rows().size();
    auto& cells = Data::template at<At + 1>(batch).cells();
    if (!kInPlace && cells.size() < rows) cells.resize(rows);
    return rows;
  }

  template <class Data, std::size_t At>
  static void gather(Batch& batch) {
    auto& out = Data::template at<At + 1>(batch);
    out.truncate(0);
    for ([[maybe_unused]] std::size_t row = 0;
         const auto& [value, cause] : Data::template at<At>(batch).rows()) {
      if constexpr (kInPlace) {
        out.point_to(value, cause);
      } else if (auto& cell = out.cells()[row++]) {
        out.point_to(&*cell, cause);
      }
    }
  }

  template <class Data, std::size_t At>
  [[nodiscard]] OperatorSpec spec() const {
    const auto key = [function = key_of](const Batch& batch, std::size_t row) {
      const In& value = *Data::template at<At>(batch).rows()[row].value;
      return hash_of(std::invoke(function, value));
    };
    return {.name = name,
            .kind = OperatorKind::keyed,
            .make = [copy = *this] { return std::make_unique<Instance<Data, At>>(copy); },
            .key = key,
            .before_parts = make_cells<Data, At>,
            .after_parts = gather<Data, At>};
  }

  std::string name;
  KeyOf key_of;
  State initial;
  Function function;
};

}  // namespace spb::detail::chains
