// One step of an application's work.
#pragma once

#include <cstdint>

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
};

}  // namespace spb
