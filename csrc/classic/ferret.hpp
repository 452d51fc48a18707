// ferret, as SPBench's own benchmarks use it.
#pragma once

#include "spbench_classic.hpp"

namespace spb {

SPB_CLASSIC_OPERATOR(Segmentation);
SPB_CLASSIC_OPERATOR(Extract);
SPB_CLASSIC_OPERATOR(Vectorization);
SPB_CLASSIC_OPERATOR(Rank);

}  // namespace spb
