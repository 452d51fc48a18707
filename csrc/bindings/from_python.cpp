#include <pybind11/stl.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "bindings/convert.hpp"
#include "harness/probes/topology.hpp"

namespace spb::bindings {
namespace {

namespace py = pybind11;

template <class T>
std::optional<T> field(const py::dict& job, const char* key) {
  return job[key].cast<std::optional<T>>();
}

TimePattern to_pattern(const py::dict& given) {
  const auto* shape = std::ranges::find(kShapeNames, given["shape"].cast<std::string>());
  return {
      .shape = static_cast<Shape>(shape - kShapeNames.begin()),
      .period_s = given["period_s"].cast<double>(),
      .min = given["min"].cast<double>(),
      .max = given["max"].cast<double>(),
      .spike_percent = field<double>(given, "spike_percent").value_or(TimePattern{}.spike_percent),
      .seed = given["seed"].cast<std::uint64_t>(),
      .values = given["values"].cast<std::vector<double>>(),
      .times = given["times"].cast<std::vector<double>>()};
}

Arrival to_arrival(const py::dict& job) {
  const std::map<std::string, Arrival> arrivals{
      {"fixed", Arrival::fixed}, {"poisson", Arrival::poisson}, {"closed", Arrival::closed}};
  return arrivals.at(job["arrival"].cast<std::string>());
}

detail::BatchRule to_batch_rule(const py::dict& job) {
  detail::BatchRule rule(job["interval_batch_cap"].cast<std::size_t>());
  if (const auto size = field<std::size_t>(job, "batch_size")) rule.set_size(*size);
  if (const auto cap = field<std::size_t>(job, "auto_batch_cap")) rule.set_auto(*cap);
  if (const auto given = field<py::dict>(job, "batch_pattern"))
    rule.set_pattern(to_pattern(*given), 0);
  if (const auto seconds = field<double>(job, "batch_interval_s")) rule.set_interval(*seconds);
  return rule;
}

detail::Limits to_limits(const py::dict& job) {
  detail::Limits limits;
  if (const auto items = field<std::uint64_t>(job, "items")) limits.items = *items;
  if (const auto seconds = field<double>(job, "duration_s"))
    limits.duration = detail::to_nanos(*seconds);
  limits.warmup = detail::to_nanos(job["warmup_s"].cast<double>());
  limits.trace_interval = detail::to_nanos(job["monitor_ms"].cast<double>() / 1000);
  return limits;
}

/// Returns each CPU of -pin-cpus once, or else the allowed CPUs.
std::vector<int> usable_cpus(const std::vector<int>& chosen) {
  const std::set<int> distinct(chosen.begin(), chosen.end());
  return chosen.empty() ? detail::allowed_cpus() : std::vector(distinct.begin(), distinct.end());
}

Params to_params(const py::dict& job) {
  std::map<std::string, std::string> values;
  for (const auto& [name, value] : job["params"].cast<py::dict>()) {
    values[to_bytes(name)] = to_bytes(value);
  }
  return Params(std::move(values));
}

/// Reads the one spelling of -workers that Python makes, as in "Extract=1,Rank=3".
std::map<std::string, std::size_t> to_workers(const py::dict& job) {
  std::map<std::string, std::size_t> workers;
  std::istringstream text(field<std::string>(job, "workers").value_or(""));
  for (std::string part; std::getline(text, part, ',');) {
    const std::size_t equals = part.find('=');
    if (equals == std::string::npos)
      throw std::invalid_argument("-workers " + part + " was not resolved to numbers");
    workers[part.substr(0, equals)] = std::stoul(part.substr(equals + 1));
  }
  return workers;
}

}  // namespace

std::string to_bytes(const py::handle& text) {
  return py::module_::import("os").attr("fsencode")(text).cast<std::string>();
}

std::vector<std::string> to_words(const py::handle& given) {
  std::vector<std::string> words;
  for (const py::handle word : given) words.push_back(to_bytes(word));
  return words;
}

detail::StreamConfig to_config(const py::dict& job) {
  const auto* wait = std::ranges::find(kWaitNames, job["wait"].cast<std::string>());
  const auto chosen = job["pin_cpus"].cast<std::vector<int>>();
  const std::vector<int> cpus = usable_cpus(chosen);
  const std::vector<detail::Core> cores = detail::find_cores(cpus);
  const auto within_quota = [quota = field<double>(job, "cpu_quota")](std::size_t count) {
    return quota ? std::clamp<std::size_t>(static_cast<std::size_t>(*quota), 1, count) : count;
  };
  detail::StreamConfig config{
      .arrival = to_arrival(job),
      .seed = job["seed"].cast<std::uint64_t>(),
      .rate = std::nullopt,
      .batches = to_batch_rule(job),
      .limits = to_limits(job),
      .settings = {.nthreads = job["nthreads"].cast<std::size_t>(),
                   .queue = field<std::size_t>(job, "queue"),
                   .wait = static_cast<WaitPolicy>(wait - kWaitNames.begin()),
                   .params = to_params(job),
                   .user_args = to_words(job["user_args"]),
                   .cores = within_quota(cpus.size()),
                   .cache_folder = to_bytes(job["ppi_cache_folder"]),
                   .physical_cores = within_quota(cores.size()),
                   .workers = to_workers(job)},
      .sample = job["sample"].cast<std::uint32_t>(),
      .pin_order = chosen,
      .routes_keys = job["routes_keys"].cast<bool>(),
      .in_memory = job["in_memory"].cast<bool>(),
      .time_operators = job["latency_monitor"].cast<bool>(),
      .counts_events = job["counters"].cast<bool>(),
      .profiled = job["profile"].cast<bool>(),
      .name = job["name"].cast<std::string>()};
  if (job["pin"].cast<bool>() && chosen.empty()) config.pin_order = detail::pinning_order(cores);
  if (const auto rate = field<double>(job, "frequency")) config.rate.emplace(*rate);
  if (const auto given = field<py::dict>(job, "freq_pattern"))
    config.rate.emplace(to_pattern(*given));
  return config;
}

Pacer to_pacer(const py::dict& job) {
  const auto seed = job["seed"].cast<std::uint64_t>();
  if (const auto rate = field<double>(job, "frequency")) return Pacer(*rate, to_arrival(job), seed);
  return Pacer(to_pattern(job["freq_pattern"]), to_arrival(job), seed);
}

Setup to_setup(const py::dict& job) {
  const auto input_items = job["input_items"].cast<std::uint64_t>();
  const bool timed = field<double>(job, "duration_s").has_value();
  return {.input_path = to_bytes(job["input_path"]),
          .input_items = input_items,
          .output_path = to_bytes(job["output_path"]),
          .in_memory = job["in_memory"].cast<bool>(),
          .checking = job["checking"].cast<bool>(),
          .seed = job["seed"].cast<std::uint64_t>(),
          .params = to_params(job),
          .table_path = to_bytes(job["table_path"]),
          .cache_folder = to_bytes(job["cache_folder"]),
          .prefers_pipeline = job["prefers_pipeline"].cast<bool>(),
          .most_items =
              field<std::uint64_t>(job, "items").value_or(timed ? detail::kUnlimited : input_items),
          .copies_input_to_nodes = job["nthreads"].cast<std::size_t>() > 1};
}

}  // namespace spb::bindings
