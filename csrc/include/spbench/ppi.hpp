// What a PPI implements. It knows no application.
#pragma once

#include <functional>
#include <string>

#include "spbench/stream.hpp"

namespace spb {

/// Where a PPI declares its patterns, and which kind of application each one runs.
class Ppi : public Interface {
 public:
  /// `run` drives the stream of a Chain to its end, and returns when every batch is finished.
  virtual void chain(const std::string& pattern, std::function<void(Stream&)> run) = 0;
};

}  // namespace spb

/// Makes this plug-in a PPI. Follow it with a body that declares the patterns:
///
///     SPB_PPI(ppi) { ppi.chain("farm", run_farm); }
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define SPB_PPI(ppi) extern "C" SPB_EXPORT void spb_ppi_v1(::spb::Ppi& ppi)
