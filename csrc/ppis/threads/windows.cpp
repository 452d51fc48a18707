#include "ppis/threads/window_threads.hpp"

SPB_PPI(ppi) { spb::ppis::windows::declare_patterns(ppi, spb::ppis::windows::run_on_threads); }
