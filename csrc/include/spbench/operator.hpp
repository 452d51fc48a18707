// One step of an application's work.
#pragma once

#include <cstdint>
#include <span>
#include <stdexcept>

#include "spbench/batch.hpp"

namespace spb {

enum class OperatorKind : std::uint8_t {
  stateless,  ///< May be replicated, and sees batches in any order.
  serial,     ///< One instance, which sees every batch in stream order.
  keyed,      ///< Its state divides by key. A PPI that does not route by key runs it as serial.
};

/// An instance is called by one thread at a time, so it may keep scratch memory.
class Operator : public Interface {
 public:
  virtual void process(Batch& batch) = 0;
  /// For a keyed operator that has a `key`: processes just these items, by their rising places in
  /// the batch. All items of one key come to one instance, in stream order. Other instances work on
  /// the rest of the batch meanwhile.
  virtual void process_part(Batch& /*batch*/, std::span<const std::uint32_t> /*items*/) {
    throw std::logic_error("it has a key, and so needs process_part");
  }
};

}  // namespace spb
