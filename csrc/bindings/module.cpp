// The one native module. src/spbench/_run/_native.pyi describes it.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <cstdio>
#include <memory>
#include <string>
#include <vector>

#include "bindings/convert.hpp"
#include "harness/clock.hpp"
#include "harness/plugins.hpp"
#include "harness/run.hpp"
#include "windows/shape.hpp"

namespace spb::bindings {
namespace {

namespace py = pybind11;

template <class T>
std::vector<T> for_each_stream(const py::dict& job, T (*convert)(const py::dict&)) {
  std::vector<T> converted;
  for (const py::handle each : job["streams"]) converted.push_back(convert(each.cast<py::dict>()));
  return converted;
}

class Job {
 public:
  explicit Job(const py::dict& job)
      : application_path_(to_bytes(job["application"])),
        ppi_path_(to_bytes(job["ppi"])),
        pattern_(job["pattern"].cast<std::string>()),
        setups_(for_each_stream(job, to_setup)),
        clock_(detail::make_clock()),
        run_(for_each_stream(job, to_config), *clock_) {
    if (job["debug"].cast<bool>()) std::setvbuf(stdout, nullptr, _IOLBF, 0);
  }

  py::object execute() {
    std::unique_ptr<detail::Summary> summary;
    {
      const py::gil_scoped_release released;
      detail::Drivers drive;
      summary = run_.execute(
          [&](std::size_t source) {
            auto* make = detail::load_application(application_path_);
            if (!drive.chains) drive = detail::load_pattern(ppi_path_, pattern_);
            return std::unique_ptr<Application>(make(setups_[source]));
          },
          [&](std::span<Stream* const> streams) { drive.chains(streams); },
          [&](QueryStream& stream) { drive.query(stream); });
      std::fflush(nullptr);  // what a plug-in printed; the process ends without flushing
    }
    if (!summary) return py::none();
    return from_summary(*summary);
  }

  void stop() { run_.stop(); }
  py::dict poll() { return from_progress(run_.poll()); }
  [[nodiscard]] py::object failure() const {
    const auto failure = run_.failure();
    if (!failure) return py::none();
    return from_failure(*failure);
  }
  [[nodiscard]] const char* clock() const { return clock_->name(); }

 private:
  std::string application_path_;
  std::string ppi_path_;
  std::string pattern_;
  std::vector<Setup> setups_;
  std::unique_ptr<detail::Clock> clock_;
  detail::Run run_;
};

py::list window_graph(const std::string& pattern, std::size_t nthreads,
                      std::map<std::string, std::string> params) {
  py::list layers;
  for (const auto& layer :
       detail::windows::Shape(pattern, nthreads, Params(std::move(params))).layers()) {
    layers.append(py::make_tuple(layer.name, layer.count));
  }
  return layers;
}

}  // namespace
}  // namespace spb::bindings

PYBIND11_MODULE(_native, module) {
  using spb::bindings::Job;
  pybind11::class_<Job>(module, "Run")
      .def(pybind11::init<const pybind11::dict&>())
      .def("execute", &Job::execute)
      .def("stop", &Job::stop)
      .def("poll", &Job::poll)
      .def("failure", &Job::failure)
      .def("clock", &Job::clock);
  pybind11::class_<spb::Pacer>(module, "Pacer")
      .def(pybind11::init(&spb::bindings::to_pacer))
      .def("take", &spb::Pacer::take, pybind11::call_guard<pybind11::gil_scoped_release>())
      .def("next_due_s", &spb::Pacer::next_due_s)
      .def("elapsed_s", &spb::Pacer::elapsed_s);
  module.def("window_graph", &spb::bindings::window_graph);
  module.def("clock_gettime_ns", &spb::detail::measure_clock_gettime_ns);
}
