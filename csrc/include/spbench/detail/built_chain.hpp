// The Chain that chain.hpp builds: its source, its sink, and its messages between ranks.
#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "spbench/detail/chain_steps.hpp"
#include "spbench/result_line.hpp"
#include "spbench/serialise.hpp"

namespace spb::detail::chains {

/// The items of a file or, for an input class, those of a generator.
///
/// `open` returns the file's reader, which has at_end() and rewind(). `read` takes that reader,
/// the batch's Values and the item's index. It adds one item, and returns the item's bytes. Each of
/// `open` and `generate` is nullptr if the chain has no such input.
template <class Open, class Read, class Generate>
struct Input {
  Open open;
  Read read;
  Generate generate;
};

template <class Data, class Open, class Read, class Generate>
class ChainSource final : public BatchSource {
 public:
  ChainSource(const Setup& setup, Input<Open, Read, Generate> input)
      : input_(std::move(input)), length_(setup.input_items), keeps_items_(setup.checking) {
    if (setup.input_path.empty() && !kGenerates)
      throw InputError("this application generates no items. Give it a file with -input.");
    if (setup.input_path.empty()) return;
    if constexpr (kReads) {
      file_.emplace(input_.open(setup));
    } else {
      throw InputError("this application generates its items, and reads no file.");
    }
  }

  ReadResult read(Batch& batch, std::size_t count) override {
    auto& out = Data::template at<0>(batch);
    out.truncate(batch.size());
    ReadResult result;
    for (; result.items < count && !at_end(); ++result.items) {
      const auto item = static_cast<std::uint32_t>(batch.size() + result.items);
      if constexpr (kReads) {
        if (file_) result.bytes += input_.read(*file_, out, item);
      }
      if constexpr (kGenerates) {
        if (!file_) out.add_made([this] { return input_.generate(next_++); }, item);
      }
    }
    result.end = at_end();
    if (keeps_items_) [[unlikely]] {
      keep_items(batch, out);
    }
    return result;
  }
  void rewind() override {
    next_ = 0;
    if constexpr (kReads) {
      if (file_) file_->rewind();
    }
  }
  [[nodiscard]] std::optional<std::uint64_t> length() const override {
    return file_ ? std::nullopt : std::optional(length_);
  }

 private:
  static constexpr bool kReads = !std::is_null_pointer_v<Open>;
  static constexpr bool kGenerates = !std::is_null_pointer_v<Generate>;
  using Reader = std::conditional_t<kReads, std::invoke_result<Open&, const Setup&>,
                                    std::type_identity<char>>::type;

  bool at_end() {
    if constexpr (kReads) {
      if (file_) return file_->at_end();
    }
    return next_ == length_;
  }

  template <class Item>
  static void keep_items(const Batch& batch, Values<Item>& read) {
    std::vector<Item>& items = batch.payload<Data>().items;
    items.clear();
    if constexpr (std::copy_constructible<Item>) {
      for (const auto& row : read.rows()) items.push_back(*row.value);
    }
  }

  Input<Open, Read, Generate> input_;
  std::optional<Reader> file_;
  std::uint64_t length_;
  std::uint64_t next_ = 0;
  bool keeps_items_;
};

/// What a chain does at its end.
template <class Item, class Result>
struct Ending {
  std::function<void(const Item&, const std::vector<Result>&)> check;
  std::function<void()> on_close;
};

template <class Data, std::size_t Last, class Item, class Result, class Write>
class ChainSink final : public BatchSink {
 public:
  ChainSink(const Setup& setup, const std::string& header, Write write, Ending<Item, Result> ending)
      : line_(setup, header), write_(std::move(write)), ending_(std::move(ending)) {
    if (!setup.checking) ending_.check = nullptr;
  }

  void write(Batch& batch) override {
    if (ending_.check) [[unlikely]] {
      check(batch);
    }
    ResultLine& line = line_;
    causes_.clear();
    for (const auto& row : Data::template at<Last>(batch).rows()) {
      write_(line, std::as_const(*row.value));
      causes_.push_back(row.cause);
    }
  }
  [[nodiscard]] std::span<const std::uint32_t> causes() const override { return causes_; }
  std::uint64_t close() override {
    if (ending_.on_close) ending_.on_close();
    return line_.finish();
  }

 private:
  void check(const Batch& batch) {
    if constexpr (std::copy_constructible<Item> && std::copy_constructible<Result>) {
      auto rows = Data::template at<Last>(batch).rows();
      for (std::size_t item = 0; item < batch.size(); ++item) {
        std::vector<Result> results;
        for (; !rows.empty() && rows.front().cause == item; rows = rows.subspan(1))
          results.push_back(*rows.front().value);
        ending_.check(batch.payload<Data>().items[item], results);
      }
    }
  }

  struct Output final : ResultLine {
    Output(const Setup& setup, const std::string& header) : ResultLine(setup, header) {}
    using ResultLine::finish;
  };

  Output line_;
  Write write_;
  Ending<Item, Result> ending_;
  std::vector<std::uint32_t> causes_;
};

/// Packs the value with `message`, or unpacks it.
template <class Message, class T>
void transfer(Message& message, T& value) {
  if constexpr (requires { value.fields(); }) {
    std::apply([&](auto&... fields) { (transfer(message, fields), ...); }, value.fields());
  } else if constexpr (std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> &&
                       !std::ranges::view<T>) {
    message.value(value);
  } else if constexpr (requires {
                         value.resize(0);
                         requires std::ranges::contiguous_range<T>;
                         requires std::is_trivially_copyable_v<std::ranges::range_value_t<T>>;
                       }) {
    message.list(value);
  } else {
    throw InputError(
        "a value of the chain cannot go to another rank. Give its type a member fields(), which "
        "returns std::tie of its members.");
  }
}

template <class T>
void pack_values(Values<T>& values, Packer& out) {
  out.value(values.rows().size());
  for (const auto& row : values.rows()) {
    out.value(row.cause);
    transfer(out, *row.value);
  }
}

template <class T>
void unpack_values(Values<T>& values, Unpacker& in) {
  if constexpr (std::default_initializable<T>) {
    values.truncate(0);
    for (auto left = in.value<std::size_t>(); left != 0; --left)
      transfer(in, values.add_stale(in.value<std::uint32_t>()));
  } else {
    throw InputError("a value that goes to another rank needs a default constructor");
  }
}

template <class Source, class Steps, class Write, class... Ts>
class BuiltChain final : public Chain, public Serialiser {
 public:
  static constexpr std::size_t kLast = sizeof...(Ts) - 1;
  using Item = std::tuple_element_t<0, std::tuple<Ts...>>;
  using Result = std::tuple_element_t<kLast, std::tuple<Ts...>>;

  BuiltChain(Setup setup, Source source, Steps steps, std::string header, Write write,
             Ending<Item, Result> ending)
      : setup_(std::move(setup)),
        source_(std::move(source)),
        steps_(std::move(steps)),
        header_(std::move(header)),
        write_(std::move(write)),
        ending_(std::move(ending)) {}

  std::unique_ptr<Payload> make_payload() override { return std::make_unique<Data>(); }
  std::unique_ptr<BatchSource> make_source() override { return source_of(source_); }
  std::vector<OperatorSpec> operators() override {
    return [this]<std::size_t... At>(std::index_sequence<At...>) {
      return std::vector<OperatorSpec>{std::get<At>(steps_).template spec<Data, At>()...};
    }(std::make_index_sequence<kLast>());
  }
  std::unique_ptr<BatchSink> make_sink() override {
    return std::make_unique<ChainSink<Data, kLast, Item, Result, Write>>(setup_, header_, write_,
                                                                         ending_);
  }
  [[nodiscard]] bool one_result_per_item() const override { return false; }

  void pack(const Batch& batch, std::size_t done, Packer& out) const override {
    with_values(batch, done, [&](auto& values) { pack_values(values, out); });
  }
  void unpack(Batch& batch, std::size_t done, Unpacker& in) const override {
    with_values(batch, done, [&](auto& values) { unpack_values(values, in); });
  }

 private:
  using Data = ChainPayload<Ts...>;

  template <class Open, class Read, class Generate>
  [[nodiscard]] std::unique_ptr<BatchSource> source_of(
      const Input<Open, Read, Generate>& input) const {
    return std::make_unique<ChainSource<Data, Open, Read, Generate>>(setup_, input);
  }

  static void with_values(const Batch& batch, std::size_t done, auto use) {
    std::apply(
        [&](auto&... values) {
          std::size_t at = 0;
          ((at++ == done ? use(values) : void()), ...);
        },
        batch.payload<Data>().values);
  }

  Setup setup_;
  Source source_;
  Steps steps_;
  std::string header_;
  Write write_;
  Ending<Item, Result> ending_;
};

}  // namespace spb::detail::chains
