// The class Pacer, behind the Python pacer.
#include "spbench/pacer.hpp"

#include "bindings/convert.hpp"
#include "bindings/module.hpp"
#include "bindings/without_gil.hpp"

namespace spb::bindings {

void register_pacer(pybind11::module_& module) {
  pybind11::class_<Pacer>(module, "Pacer")
      .def(pybind11::init(&to_pacer))
      .def("take",
           [](Pacer& pacer, std::size_t most, double timeout_s) {
             std::size_t taken = 0;
             without_gil([&] { taken = pacer.take(most, timeout_s); });
             return taken;
           })
      .def("next_due_s", &Pacer::next_due_s)
      .def("due_by", &Pacer::due_by)
      .def("elapsed_s", &Pacer::elapsed_s);
}

}  // namespace spb::bindings
