// person, as SPBench's own benchmarks use it.
#pragma once

#include "spbench_classic.hpp"
#include "spbench_classic_opencv.hpp"

namespace spb {

SPB_CLASSIC_OPERATOR(Detect);
SPB_CLASSIC_OPERATOR(Recognize);

}  // namespace spb
