// One step of an application's work.
#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>

#include "spbench/batch.hpp"

namespace spb {

enum class OperatorKind : std::uint8_t {
  stateless,  ///< The operator may be replicated, and sees batches in any order.
  serial,     ///< The operator has one instance, which sees every batch in stream order.
  keyed,      ///< The state divides by key. A PPI that does not route by key runs it as serial.
};

/// An instance is called by one thread at a time, so it may keep scratch memory.
class Operator : public Interface {
 public:
  virtual void process(Batch& batch) = 0;
  /// A keyed operator that has a `key` must override this, to process just the items at the given
  /// rising indices. All items of one key come to one instance, in stream order. Other instances
  /// work on the rest of the batch at the same time.
  virtual void process_part(Batch& /*batch*/, std::span<const std::uint32_t> /*items*/) {
    throw std::logic_error("it has a key, and so needs process_part");
  }
};

}  // namespace spb
