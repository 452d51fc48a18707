// The class Pacer, behind the Python pacer.
#include "spbench/pacer.hpp"

#include "bindings/convert.hpp"
#include "bindings/module.hpp"

namespace spb::bindings {

void register_pacer(pybind11::module_& module) {
  pybind11::class_<Pacer>(module, "Pacer")
      .def(pybind11::init(&to_pacer))
      .def("take", &Pacer::take, pybind11::call_guard<pybind11::gil_scoped_release>())
      .def("next_due_s", &Pacer::next_due_s)
      .def("due_by", &Pacer::due_by)
      .def("elapsed_s", &Pacer::elapsed_s);
}

}  // namespace spb::bindings
