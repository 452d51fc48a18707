// Serialisation for a Chain whose batches can be processed in another process, as the `mpi` PPI
// needs.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <ranges>
#include <span>
#include <stdexcept>
#include <type_traits>
#include <vector>

#include "spbench/batch.hpp"
#include "spbench/errors.hpp"
#include "spbench/items.hpp"

namespace spb {

/// Appends to a message. Both ends run the same build, so values are sent as they lie in memory.
class Packer {
 public:
  explicit Packer(std::vector<char>& message) : message_(&message) {}

  template <class T>
  void value(const T& given) {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>);
    append(&given, sizeof given);
  }
  /// Appends a contiguous range, together with its length.
  template <std::ranges::contiguous_range Range>
  void list(const Range& values) {
    using T = std::ranges::range_value_t<Range>;
    static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>);
    const std::uint64_t size = std::ranges::size(values) * sizeof(T);
    value(size);
    append(std::ranges::data(values), size);
  }

 private:
  void append(const void* data, std::size_t size) {
    const auto* first = static_cast<const char*>(data);
    message_->insert(message_->end(), first, first + size);
  }

  std::vector<char>* message_;
};

/// Reads what a Packer wrote, in the same order. Throws std::length_error past the end.
class Unpacker {
 public:
  explicit Unpacker(std::span<const char> message) : left_(message) {}

  template <class T>
  void value(T& into) {
    static_assert(std::is_trivially_copyable_v<T> && !std::is_pointer_v<T>);
    std::memcpy(&into, take(sizeof into).data(), sizeof into);
  }
  template <class T>
  [[nodiscard]] T value() {
    T read{};
    value(read);
    return read;
  }
  /// Reads a list into a vector or a string, which is resized.
  template <class Container>
  void list(Container& into) {
    const std::span<const char> read = bytes();
    using T = std::ranges::range_value_t<Container>;
    static_assert(std::is_trivially_copyable_v<T>);
    if (read.size() % sizeof(T) != 0) throw std::length_error("a list was packed as another type");
    into.resize(read.size() / sizeof(T));
    if (!read.empty()) std::memcpy(into.data(), read.data(), read.size());
  }
  /// Returns a view of a list's bytes in the message. The view is valid only until `unpack`
  /// returns.
  [[nodiscard]] std::span<const char> bytes() { return take(value<std::uint64_t>()); }
  [[nodiscard]] bool at_end() const noexcept { return left_.empty(); }

 private:
  std::span<const char> take(std::size_t size) {
    if (size > left_.size()) throw std::length_error("more was unpacked than had been packed");
    const std::span<const char> taken = left_.first(size);
    left_ = left_.subspan(size);
    return taken;
  }

  std::span<const char> left_;
};

/// Derive from this class as well as from Chain, and set `serialises` in the application's entry.
///
/// Each worker makes the application too, with no output and without `in_memory`, and uses only its
/// payloads and operators. A batch goes to a worker before a run of stateless operators, and comes
/// back after them. `done` is the number of operators that the batch has been through. If all
/// operators are stateless, `done` is 0 on the way out, and the number of operators on the way
/// back.
///
/// The calls may come while the source, the sink and serial operators are at work on other batches.
class SPB_EXPORT Serialiser {
 public:
  Serialiser() = default;
  Serialiser(const Serialiser&) = delete;
  Serialiser& operator=(const Serialiser&) = delete;
  virtual ~Serialiser() = default;

  virtual void pack(const Batch& batch, std::size_t done, Packer& out) const = 0;
  /// The batch has its size already. In a worker, the payload is new or stale. On the way back, the
  /// payload is the one that was sent, so what the operators left alone need not travel.
  virtual void unpack(Batch& batch, std::size_t done, Unpacker& in) const = 0;
};

/// A Chain and a Serialiser in one, for a payload of Items<Item> and operators that are all
/// stateless.
template <class Item, class Base = Chain>
class SerialisingChain : public Base, public Serialiser {
 public:
  using Base::Base;

  void pack(const Batch& batch, std::size_t done, Packer& out) const final {
    for (const Item& item : Items<Item>::of(batch)) {
      done == 0 ? pack_input(item, out) : pack_result(item, out);
    }
  }
  void unpack(Batch& batch, std::size_t done, Unpacker& in) const final {
    if (done == 0) Items<Item>::place(batch, 0);  // This grows the payload to the batch's size.
    for (Item& item : Items<Item>::of(batch)) {
      done == 0 ? unpack_input(item, in) : unpack_result(item, in);
    }
  }

 protected:
  /// Packs what the operators need from the source.
  virtual void pack_input(const Item& item, Packer& out) const = 0;
  virtual void unpack_input(Item& item, Unpacker& in) const = 0;
  /// Packs what the sink needs from the operators.
  virtual void pack_result(const Item& item, Packer& out) const = 0;
  virtual void unpack_result(Item& item, Unpacker& in) const = 0;
};

}  // namespace spb
