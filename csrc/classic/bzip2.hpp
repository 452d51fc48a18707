// bzip2, as SPBench's own benchmarks use it.
#pragma once
#pragma GCC system_header

#include "spbench_classic.hpp"

// The benchmark defines both of these functions, or just the one that it runs.
__attribute__((weak)) void compress();
__attribute__((weak)) void decompress();

namespace spb {

SPB_CLASSIC_OPERATOR(Compress);
SPB_CLASSIC_OPERATOR(Decompress);
using Source_d = Source;
using Sink_d = Sink;

namespace classic {
void run_bzip2(void (*compress)(), void (*decompress)());
}

/// Calls compress(), or decompress() under -d, between init_bench and end_bench.
inline int bzip2_main(int /*argc*/, char** /*argv*/) {
  classic::run_bzip2(::compress, ::decompress);
  return 0;
}

}  // namespace spb
