// The parts of the native module. Each function adds its classes and functions to the module.
#pragma once

#include <pybind11/pybind11.h>

namespace spb::bindings {

void register_pacer(pybind11::module_& module);
void register_programs(pybind11::module_& module);
void register_rank(pybind11::module_& module);
void register_run(pybind11::module_& module);
void register_window_graph(pybind11::module_& module);

}  // namespace spb::bindings
