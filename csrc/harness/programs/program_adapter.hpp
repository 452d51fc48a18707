// A run whose items go to another program as lines, and whose results are the lines that come back.
#pragma once

#include <string>

#include "harness/core/stream_adapter.hpp"
#include "harness/programs/matchers.hpp"
#include "harness/programs/wire.hpp"

namespace spb::detail {

struct ProgramSpec {
  MatchSpec match;
  double idle_s = 0;  // A program that neither reads nor answers for this long has stalled.
  std::string output_path;
  bool defers_output = false;
  bool reads_nthreads = false;
};

/// The wire must outlive the run.
MakeAdapter adapt_to_program(ProgramSpec spec, Wire& wire);

/// Throws InputError, with the remedy, if the application's items have no form as lines.
const LineForm& line_form_of(const Application& application);

}  // namespace spb::detail
