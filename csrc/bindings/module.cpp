// The one native module. src/spbench/_run/_native.pyi describes it.
#include <pybind11/pybind11.h>

#include <cstdio>
#include <memory>
#include <string>

#include "bindings/convert.hpp"
#include "harness/clock.hpp"
#include "harness/plugins.hpp"
#include "harness/run.hpp"

namespace spb::bindings {
namespace {

namespace py = pybind11;

class Job {
 public:
  explicit Job(const py::dict& job)
      : application_path_(to_bytes(job["application"])),
        ppi_path_(to_bytes(job["ppi"])),
        pattern_(job["pattern"].cast<std::string>()),
        setup_(to_setup(job)),
        clock_(detail::make_clock()),
        run_(to_config(job), *clock_) {}

  py::object execute() {
    std::unique_ptr<detail::Summary> summary;
    {
      const py::gil_scoped_release released;
      detail::DriveStream drive;
      summary = run_.execute(
          [&] {
            drive = detail::load_pattern(ppi_path_, pattern_);
            return detail::load_application(application_path_, setup_);
          },
          [&](Stream& stream) { drive(stream); });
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
  Setup setup_;
  std::unique_ptr<detail::Clock> clock_;
  detail::Run run_;
};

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
  module.def("clock_gettime_ns", &spb::detail::measure_clock_gettime_ns);
}
