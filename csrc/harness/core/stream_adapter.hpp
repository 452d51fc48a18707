// How an application that is not a Chain takes part in a run.
#pragma once

#include <functional>
#include <memory>

#include "harness/core/chain_stream.hpp"
#include "harness/core/summary.hpp"

namespace spb::detail {

/// Joins such an application to its PPI. The application's input is a ChainStream, so the run
/// paces, traces and checks it like any other.
class StreamAdapter : public Interface {
 public:
  [[nodiscard]] virtual ChainStream& input() noexcept = 0;
  /// Has the PPI drive the application to the end of its stream.
  virtual void drive() = 0;
  /// Turns the summary of the input stream into the summary of the application.
  virtual void complete(Summary& summary) = 0;
};

/// Returns null for a kind of application that it does not know.
using MakeAdapter =
    std::function<std::unique_ptr<StreamAdapter>(Application&, const StreamConfig&, Context&)>;

}  // namespace spb::detail
