#include "windows/sequential/alone.hpp"

SPB_PPI(ppi) { ppi.query("sequential", spb::detail::windows::run_alone); }
