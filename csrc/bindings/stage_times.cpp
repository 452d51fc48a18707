// Gives Python what the harness knows when stages are timed. _execution/backends/protocol.py
// describes the keys.
#include <pybind11/stl.h>

#include <array>
#include <cstddef>
#include <optional>

#include "bindings/convert.hpp"

namespace spb::bindings {
namespace {

namespace py = pybind11;

py::dict from_stage(const detail::StageTimes& stage) {
  constexpr std::array kKinds{"source", "ingress", "operator", "engine", "sink"};
  const detail::CoreTimes core = stage.whole_core();
  py::dict out;
  out["name"] = stage.name;
  out["kind"] = kKinds.at(static_cast<std::size_t>(stage.kind));
  out["replicas"] = stage.replicas;
  out["partitioned"] = stage.partitioned;
  out["items"] = stage.items;
  out["per_batch"] = from_histogram(stage.per_batch);
  out["busiest_ns"] = stage.busiest;
  out["serial_ns"] = stage.serial;
  out["cpu_ns"] = core.known ? std::optional(core.cpu) : std::nullopt;
  out["own_ns"] = core.known ? std::optional(core.own) : std::nullopt;
  out["wait_ns"] = stage.wait;
  out["waits"] = stage.waits;
  out["same_thread"] = stage.same_thread;
  out["threads"] = stage.threads;
  return out;
}

py::object from_splits(const detail::ResponseSplits& splits) {
  const bool paced = splits.paced.items != 0;
  const detail::ResponseSplit& split = paced ? splits.paced : splits.unpaced;
  if (split.items == 0) return py::none();
  py::list stages;
  for (const auto& [wait, reorder, service] : split.stages)
    stages.append(py::make_tuple(wait, reorder, service));
  py::dict out;
  out["paced"] = paced;
  out["items"] = split.items;
  out["backlog_ns"] = split.backlog;
  out["fill_ns"] = split.fill;
  out["stages"] = stages;
  return out;
}

py::tuple from_call(const detail::CallStamp& call, std::uint64_t batch, std::uint64_t items) {
  const auto known = batch != detail::kUnlimited ? std::optional(batch) : std::nullopt;
  return py::make_tuple(call.stage, call.thread, call.start, call.end, known, items);
}

}  // namespace

void add_stage_times(py::dict& out, const detail::Summary& summary) {
  py::list stages;
  for (const auto& stage : summary.stages) stages.append(from_stage(stage));
  out["stages"] = stages;
  out["batch_times_ns"] = summary.batch_times;
  out["split"] = from_splits(summary.splits);
  out["arrival_wait_s"] = detail::to_seconds(summary.arrival_wait);
  py::list stretch;
  for (const auto& [call, batch, items] : summary.stretch)
    stretch.append(from_call(call, batch, items));
  out["stretch"] = stretch;
  py::list slowest;
  for (const detail::SlowBatch& batch : summary.slowest) {
    py::list calls;
    for (const auto& call : batch.path.calls)
      calls.append(from_call(call, batch.path.batch, batch.items));
    slowest.append(py::make_tuple(batch.time, calls));
  }
  out["slowest"] = slowest;
}

}  // namespace spb::bindings
