#include "ppis/sequential/sequential_query.hpp"

SPB_PPI(ppi) { ppi.query("sequential", spb::ppis::windows::run_sequentially); }
