// The one native module. src/spbench/_run/_native.pyi describes it.
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <cstdio>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "bindings/convert.hpp"
#include "engines/windows/shape.hpp"
#include "harness/core/clock.hpp"
#include "harness/core/plugins.hpp"
#include "harness/core/run.hpp"
#include "harness/ranks/rank_coordinator.hpp"
#include "harness/ranks/rank_worker.hpp"

namespace spb::bindings {
namespace {

namespace py = pybind11;

template <class T>
std::vector<T> for_each_stream(const py::dict& job, T (*convert)(const py::dict&)) {
  std::vector<T> converted;
  for (const py::handle each : job["streams"]) converted.push_back(convert(each.cast<py::dict>()));
  return converted;
}

/// One of the processes that a launcher has started for a run.
class Rank {
 public:
  explicit Rank(const py::dict& job)
      : make_(detail::load_application(to_bytes(job["application"]))) {
    const std::string path = to_bytes(job["ppi"]);
    const py::gil_scoped_release released;
    ranks_ = detail::join_ranks(path);
  }

  [[nodiscard]] detail::RankGroup& ranks() const { return *ranks_; }

  void serve(const py::dict& stream) {
    const Setup setup = to_setup(stream);
    const detail::StreamConfig config = to_config(stream);
    const py::gil_scoped_release released;
    detail::ChainWorker worker([&] { return std::unique_ptr<Application>(make_(setup)); },
                               config.time_operators);
    ranks_->serve(worker, config.settings);
    std::fflush(nullptr);
  }

  void leave() {
    const py::gil_scoped_release released;
    ranks_->leave();
  }

 private:
  detail::ApplicationEntry* make_;
  std::unique_ptr<detail::RankGroup> ranks_;
};

class Job {
 public:
  /// `rank` is null, or rank 0.
  Job(const py::dict& job, const Rank* rank)
      : ranks_(rank != nullptr ? &rank->ranks() : nullptr),
        nthreads_(to_config(job["streams"].cast<py::list>()[0]).settings.nthreads),
        application_path_(to_bytes(job["application"])),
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
            if (!drive.chains) drive = load_drivers();
            return std::unique_ptr<Application>(make(setups_[source]));
          },
          [&](std::span<Stream* const> streams) { drive.chains(streams); },
          [&](QueryStream& stream) { drive.query(stream); });
      std::fflush(nullptr);  // what a plug-in printed; the process ends without flushing
    }
    if (!summary) return py::none();
    py::dict out = from_summary(*summary);
    if (coordinator_) out["ranks"] = from_ranks(coordinator_->reports(), *summary);
    return out;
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
  detail::Drivers load_drivers() {
    if (ranks_ == nullptr) return detail::load_pattern(ppi_path_, pattern_);
    if (ranks_->size() != nthreads_ + 1) {
      throw InputError(
          "-nthreads " + std::to_string(nthreads_) + " needs " + std::to_string(nthreads_ + 1) +
          " ranks, and the launcher joined " + std::to_string(ranks_->size()) +
          ". Leave their number to spbench, and give srun an --mpi that Open MPI has.");
    }
    const auto coordinate = [this](std::span<Stream* const> streams) {
      auto& stream = static_cast<detail::ChainStream&>(*streams.front());
      ranks_->coordinate(stream, coordinator_.emplace(stream, nthreads_));
    };
    const auto refuse = [](QueryStream&) { throw InputError("a query cannot run on ranks."); };
    return {.chains = coordinate, .query = refuse};
  }

  detail::RankGroup* ranks_;
  std::size_t nthreads_;
  std::optional<detail::ChainCoordinator> coordinator_;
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
  using spb::bindings::Rank;
  pybind11::class_<Rank>(module, "Rank")
      .def(pybind11::init<const pybind11::dict&>())
      .def("number", [](const Rank& rank) { return rank.ranks().rank(); })
      .def("serve", &Rank::serve)
      .def("leave", &Rank::leave);
  pybind11::class_<Job>(module, "Run")
      .def(pybind11::init<const pybind11::dict&, const Rank*>(), pybind11::keep_alive<1, 3>())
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
