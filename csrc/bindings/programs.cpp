// What a job says of another program, and the two jobs that are themselves such programs.
#include <pybind11/stl.h>

#include <cstdio>
#include <memory>
#include <string>

#include "bindings/convert.hpp"
#include "bindings/module.hpp"
#include "harness/core/clock.hpp"
#include "harness/core/plugins.hpp"
#include "harness/core/run.hpp"
#include "harness/programs/live_source.hpp"
#include "harness/windows/query_adapter.hpp"
#include "spbench/query_stream.hpp"

namespace spb::bindings {
namespace {

namespace py = pybind11;

std::optional<detail::Endpoint> to_endpoint(const py::handle& given) {
  if (given.is_none()) return std::nullopt;
  const auto [host, port] = given.cast<std::pair<std::string, int>>();
  return detail::Endpoint{.host = host, .port = port};
}

/// A query that runs outside any measurement.
class UnmeasuredRun {
 public:
  explicit UnmeasuredRun(const py::dict& job)
      : application_path_(to_bytes(job["application"])),
        setup(to_setup(job["streams"].cast<py::list>()[0])),
        config(to_config(job["streams"].cast<py::list>()[0])) {}

  /// Returns the run's failure, or None. `prepare` is called once the application has been made.
  py::object execute(const std::function<void()>& prepare, const detail::DriveQuery& drive) {
    const std::unique_ptr<detail::Clock> clock = detail::make_clock();
    detail::Run run({config}, *clock);
    stopped = [&run] { return run.failure().has_value(); };
    {
      const py::gil_scoped_release released;
      const auto make = [&](std::size_t) {
        std::unique_ptr<Application> made(detail::load_application(application_path_)(setup));
        form = &detail::line_form_of(*made);
        prepare();
        return made;
      };
      summary = run.execute(make, {}, detail::adapt_queries(drive));
    }
    const std::optional<detail::Failure> failure = run.failure();
    return failure ? py::object(from_failure(*failure)) : py::none();
  }

 private:
  std::string application_path_;

 public:
  Setup setup;
  detail::StreamConfig config;
  const LineForm* form = nullptr;
  std::function<bool()> stopped;
  std::unique_ptr<detail::Summary> summary;  // This is null unless the run has ended well.
};

py::object print_records(const py::dict& job, bool with_header) {
  UnmeasuredRun run(job);
  const auto print = [](std::string_view text) {
    if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0)
      throw std::system_error(errno, std::generic_category(), "cannot write the records");
  };
  return run.execute([&] { print(with_header ? run.form->columns() + "\n" : ""); },
                     [&](QueryStream& stream) {
                       CsvBuffer lines;
                       while (const BatchHandle batch = stream.input().next()) {
                         stream.scan(*batch);
                         print(run.form->write(*batch, lines));
                         stream.retire(batch);
                       }
                       stream.end();
                     });
}

void report_late_records(const detail::Summary& summary) {
  const auto late = std::get<std::uint64_t>(summary.figures.at("late_records"));
  if (late == 0) return;
  const std::string message = "Warning: " + std::to_string(late) + " of " +
                              std::to_string(summary.items) +
                              " records came late, and were dropped. Raise -param lateness.\n";
  std::fputs(message.c_str(), stderr);
}

py::object serve(const py::dict& job) {
  UnmeasuredRun run(job);
  // The process ends without destroying the wire, which could wait for a broker that is away.
  static const auto* const kept = new std::unique_ptr(load_wire(job["program"]));  // NOLINT
  detail::Wire* wire = kept->get();
  const detail::DriveQuery drive =
      detail::load_pattern(to_bytes(job["ppi"]), job["pattern"].cast<std::string>()).query;
  run.setup.most_items = 1;  // The application's own source is never read.
  run.setup.needs_digest = false;
  run.setup.on_result_lines = [&](std::string_view lines) { wire->send(lines); };
  run.config.make_live_source = [&] {
    return std::make_unique<detail::LiveSource>(*run.form, *wire, run.stopped);
  };
  py::object failure = run.execute([&] { wire->open(run.stopped); },
                                   [&](QueryStream& stream) {
                                     std::fputs("Ready.\n", stderr);
                                     drive(stream);
                                     if (!run.stopped()) wire->end_input();
                                   });
  if (run.summary) report_late_records(*run.summary);
  return failure;
}

}  // namespace

std::unique_ptr<detail::Wire> load_wire(const py::dict& program) {
  detail::WireSpec spec{
      .transport = program["transport"].cast<std::string>(),
      .command = to_words(program["command"]),
      .folder = to_bytes(program["folder"]),
      .ready = to_bytes(program["ready"]),
      .startup_s = program["startup_s"].cast<double>(),
      .listen = to_endpoint(program["listen"]),
      .connect = to_endpoint(program["connect"]),
      .listen_output = to_endpoint(program["listen_output"]),
      .awaits_output_connection = program["awaits_output_connection"].cast<bool>(),
      .brokers = to_bytes(program["brokers"]),
      .send_topic = to_bytes(program["send_topic"]),
      .receive_topic = to_bytes(program["receive_topic"]),
      .kafka_properties = program["kafka_properties"].cast<std::map<std::string, std::string>>(),
      .makes_topics = program["makes_topics"].cast<bool>(),
      .reads_from_start = program["reads_from_start"].cast<bool>(),
      .needs_order = program["needs_order"].cast<bool>(),
      .marks_end = program["marks_end"].cast<bool>(),
      .input_descriptor = program["input_descriptor"].cast<int>(),
      .output_descriptor = program["output_descriptor"].cast<int>()};
  auto* make = detail::find_entry<detail::WireEntry>(to_bytes(program["plugin"]), "spb_wire_v1",
                                                     "a transport");
  return std::unique_ptr<detail::Wire>(make(spec));
}

detail::ProgramSpec to_program_spec(const py::dict& program, const Setup& setup) {
  return {.match = {.how = to_bytes(program["match"]),
                    .window = program["match_window"].cast<std::uint64_t>()},
          .idle_s = program["idle_s"].cast<double>(),
          .output_path = setup.output_path,
          .defers_output = setup.in_memory,
          .reads_nthreads = program["reads_nthreads"].cast<bool>()};
}

void register_programs(py::module_& module) {
  module.def("print_records", &print_records);
  module.def("serve", &serve);
}

}  // namespace spb::bindings
