// The class Run, which executes a job in a run's child process.
#include "harness/core/run.hpp"

#include <pybind11/stl.h>
#include <unistd.h>

#include <cstdio>
#include <memory>
#include <string>
#include <vector>

#include "bindings/convert.hpp"
#include "bindings/module.hpp"
#include "harness/core/clock.hpp"
#include "harness/core/own_cost.hpp"
#include "harness/core/plugins.hpp"
#include "harness/programs/result_digest.hpp"
#include "harness/ranks/rank_session.hpp"
#include "harness/windows/query_adapter.hpp"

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
  /// `rank` is rank 0 of a run on ranks, and null for a run in one process.
  Job(const py::dict& job, detail::RankSession* rank)
      : rank_(rank),
        application_path_(to_bytes(job["application"])),
        ppi_path_(to_bytes(job["ppi"])),
        pattern_(job["pattern"].cast<std::string>()),
        setups_(for_each_stream(job, to_setup)),
        clock_(detail::make_clock()),
        run_(for_each_stream(job, to_config), *clock_) {
    for (Setup& setup : setups_)
      setup.note = [this](const std::string& name, double value) { run_.note(name, value); };
    if (job.contains("program")) {
      program_ = to_program_spec(job["program"], setups_.front());
      wire_ = load_wire(job["program"]);
      setups_.front().output_path.clear();  // The program's lines are the output.
    }
    if (job.contains("digests_lines")) {
      setups_.front().on_result_lines = [&digest =
                                             digest_of_lines_.emplace()](std::string_view lines) {
        detail::for_each_line(lines, [&](std::string_view line) { digest.add(line); });
      };
    }
    if (job["debug"].cast<bool>()) std::setvbuf(stdout, nullptr, _IOLBF, 0);
    if (run_.config().profiled)
      run_.process().add_profiler(job["streams"].cast<py::list>()[0]["profiler"].cast<pid_t>());
  }

  py::object execute() {
    std::unique_ptr<detail::Summary> summary;
    {
      const py::gil_scoped_release released;
      detail::Drivers drive;
      summary = run_.execute(
          [&](std::size_t source) {
            auto* make = detail::load_application(application_path_);
            if (!drive.chains && !wire_) drive = load_drivers();
            return std::unique_ptr<Application>(make(setups_[source]));
          },
          [&](std::span<Stream* const> streams) { drive.chains(streams); },
          wire_ ? detail::adapt_to_program(program_, *wire_)
                : detail::adapt_queries([&](QueryStream& stream) { drive.query(stream); }));
      if (wire_) wire_->release();
      if (summary && !wire_) add_own_cost(*summary);
      if (summary && digest_of_lines_) summary->digest = digest_of_lines_->value();
      std::fflush(nullptr);  // The process ends without flushing what a plug-in printed.
    }
    if (!summary) return py::none();
    py::dict out = from_summary(*summary);
    if (rank_ != nullptr) out["ranks"] = from_ranks(rank_->usage(*summary));
    if (run_.config().profiled) out["profiled_span"] = profiled_span(*summary);
    return out;
  }

  void stop() {
    run_.stop();
    if (wire_) wire_->release();
  }
  py::dict poll() { return from_progress(run_.poll()); }
  [[nodiscard]] py::object failure() const {
    const auto failure = run_.failure();
    if (!failure) return py::none();
    return from_failure(*failure);
  }
  [[nodiscard]] const char* clock() const { return clock_->name(); }

 private:
  /// Returns what the parent needs to pick the pipeline's samples in the measured span.
  py::dict profiled_span(const detail::Summary& summary) {
    py::dict out;
    out["from_ns"] = summary.from.usage.read_at;
    out["to_ns"] = summary.to.usage.read_at;
    out["process"] = getpid();
    out["helper_threads"] = run_.process().helper_threads();
    return out;
  }

  /// The cost is measured only where batches are so quick that it can matter.
  void add_own_cost(detail::Summary& summary) {
    constexpr detail::Nanos kSlowBatch = 20'000;
    const detail::Histogram& latency = summary.times.latency;
    if (summary.batches == 0 ||
        (summary.elapsed() / static_cast<detail::Nanos>(summary.batches) > kSlowBatch &&
         (latency.count() == 0 || latency.quantile(0.5) > kSlowBatch)))
      return;
    const detail::CostModel model{.operators = summary.operators,
                                  .paced = summary.arrivals.paced,
                                  .crosses_threads = summary.threads_seen > 1};
    summary.figures["harness_ns"] = detail::measure_own_cost_ns(run_.config(), model, *clock_);
  }

  detail::Drivers load_drivers() {
    return rank_ != nullptr ? rank_->drivers(run_.config().settings.nthreads)
                            : detail::load_pattern(ppi_path_, pattern_);
  }

  detail::RankSession* rank_;
  std::string application_path_;
  std::string ppi_path_;
  std::string pattern_;
  std::vector<Setup> setups_;
  detail::ProgramSpec program_;
  std::unique_ptr<detail::Wire> wire_;  // It is null unless the pipeline is another program.
  // The reference run for such a program has this digest, which the program can reproduce.
  std::optional<detail::ResultDigest> digest_of_lines_;
  std::unique_ptr<detail::Clock> clock_;
  detail::Run run_;
};

}  // namespace

void register_run(py::module_& module) {
  py::class_<Job>(module, "Run")
      .def(py::init<const py::dict&, detail::RankSession*>(), py::keep_alive<1, 3>())
      .def("execute", &Job::execute)
      .def("stop", &Job::stop)
      .def("poll", &Job::poll)
      .def("failure", &Job::failure)
      .def("clock", &Job::clock);
  module.def("clock_gettime_ns", &detail::measure_clock_gettime_ns);
}

}  // namespace spb::bindings
