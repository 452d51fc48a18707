// What travels through a pipeline.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <utility>

namespace spb {

/// The base of spbench's polymorphic types, which are used in place and never copied.
class Interface {
 public:
  Interface() = default;
  Interface(const Interface&) = delete;
  Interface& operator=(const Interface&) = delete;
  virtual ~Interface() = default;
};

/// An application's data for one batch. Payloads are recycled, so buffers keep their capacity.
class Payload : public Interface {};

/// Consecutive items of a stream. The stream owns every batch, so a failed run leaks none.
class Batch {
 public:
  Batch(const Batch&) = delete;
  Batch& operator=(const Batch&) = delete;

  /// The batch's position in its stream: 0, 1, 2, ...
  [[nodiscard]] std::uint64_t sequence() const noexcept { return sequence_; }
  /// The position of the batch's first item in the stream. Positions keep counting when the input
  /// loops.
  [[nodiscard]] std::uint64_t first_item() const noexcept { return first_item_; }
  /// The number of items in the batch.
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  /// The payload, as the type that Application::make_payload returned.
  template <class T>
  [[nodiscard]] T& payload() const noexcept {
    return static_cast<T&>(*payload_);
  }

 private:
  friend class Slot;  // Slot is the harness's side of a batch.
  explicit Batch(std::unique_ptr<Payload> payload) : payload_(std::move(payload)) {}
  ~Batch() = default;

  std::unique_ptr<Payload> payload_;
  std::uint64_t sequence_ = 0;
  std::uint64_t first_item_ = 0;
  std::size_t size_ = 0;
};

/// Refers to a batch from Stream::next until Stream::finish. Copy the handle freely, but finish the
/// batch once. The handle carries the sequence number, so a second finish is caught even after the
/// batch was recycled.
class BatchHandle {
 public:
  /// The empty handle, which ends a stream.
  BatchHandle() = default;
  /// This is for runtimes that pass bare pointers. Until the batch is finished,
  /// BatchHandle(handle.get()) is `handle` again. A pointer that is kept longer may name a later
  /// batch, which is then finished twice.
  explicit BatchHandle(Batch* batch) noexcept
      : batch_(batch), sequence_(batch != nullptr ? batch->sequence() : 0) {}

  explicit operator bool() const noexcept { return batch_ != nullptr; }
  Batch& operator*() const noexcept { return *batch_; }
  Batch* operator->() const noexcept { return batch_; }
  [[nodiscard]] Batch* get() const noexcept { return batch_; }
  [[nodiscard]] std::uint64_t sequence() const noexcept { return sequence_; }

 private:
  Batch* batch_ = nullptr;
  std::uint64_t sequence_ = 0;
};

}  // namespace spb
