#include "ppis/threads/window_threads.hpp"

SPB_PPI(ppi) { spb::detail::windows::declare_patterns(ppi, spb::detail::windows::run_on_threads); }
