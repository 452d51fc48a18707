// The one native module. The Python package describes it in _native.pyi.
#include "bindings/module.hpp"

PYBIND11_MODULE(_native, module) {
  spb::bindings::register_rank(module);
  spb::bindings::register_run(module);
  spb::bindings::register_programs(module);
  spb::bindings::register_pacer(module);
  spb::bindings::register_window_graph(module);
}
