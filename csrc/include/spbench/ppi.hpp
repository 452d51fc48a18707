// What a PPI implements. A PPI knows no application.
#pragma once

#include <functional>
#include <span>
#include <string>

#include "spbench/stream.hpp"

namespace spb {

class QueryStream;

/// Where a PPI declares its patterns, and which kind of application each one runs.
class Ppi : public Interface {
 public:
  /// `run` drives the stream of a Chain to its end, and returns when every batch is finished.
  virtual void chain(const std::string& pattern, std::function<void(Stream&)> run) = 0;
  /// Declares a pattern for a run with one or more sources. Each source has a stream of its own,
  /// with its own input, operators, arrivals, batches and figures. The streams share time 0, which
  /// is the first read.
  virtual void chains(const std::string& pattern,
                      std::function<void(std::span<Stream* const>)> run) = 0;
  /// `run` drives the stream of a Query to its end. See query_stream.hpp.
  virtual void query(const std::string& /*pattern*/,
                     const std::function<void(QueryStream&)>& /*run*/) {}
};

}  // namespace spb

/// Makes this plug-in a PPI. Follow it with a body that declares the patterns:
///
///     SPB_PPI(ppi) { ppi.chain("farm", run_farm); }
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define SPB_PPI(ppi) extern "C" SPB_EXPORT void spb_ppi_v1(::spb::Ppi& ppi)
