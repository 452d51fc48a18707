// lane, as SPBench's own benchmarks use it.
#pragma once

#include "spbench_classic.hpp"
#include "spbench_classic_opencv.hpp"

namespace spb {

SPB_CLASSIC_OPERATOR(Segment);
SPB_CLASSIC_OPERATOR(Canny1);
SPB_CLASSIC_OPERATOR(HoughT);
SPB_CLASSIC_OPERATOR(HoughP);
SPB_CLASSIC_OPERATOR(Bitwise);
SPB_CLASSIC_OPERATOR(Canny2);
SPB_CLASSIC_OPERATOR(Overlap);

}  // namespace spb
