// The class Rank, which is one of the processes that a launcher has started for a run.
#include "bindings/convert.hpp"
#include "bindings/module.hpp"
#include "harness/ranks/rank_session.hpp"

namespace spb::bindings {

void register_rank(pybind11::module_& module) {
  namespace py = pybind11;
  using detail::RankSession;
  py::class_<RankSession>(module, "Rank")
      .def(py::init([](const py::dict& rank_job) {
        const std::string application = to_bytes(rank_job["application"]);
        const std::string ppi = to_bytes(rank_job["ppi"]);
        const py::gil_scoped_release released;
        return std::make_unique<RankSession>(application, ppi);
      }))
      .def("number", &RankSession::rank)
      .def("serve",
           [](RankSession& session, const py::dict& stream) {
             const Setup setup = to_setup(stream);
             const detail::StreamConfig config = to_config(stream);
             const py::gil_scoped_release released;
             session.serve(setup, config);
           })
      .def("leave", &RankSession::leave, py::call_guard<py::gil_scoped_release>());
}

}  // namespace spb::bindings
