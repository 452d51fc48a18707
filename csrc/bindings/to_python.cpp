#include <pybind11/stl.h>

#include <array>
#include <optional>

#include "bindings/convert.hpp"

namespace spb::bindings {
namespace {

namespace py = pybind11;

template <class T>
std::optional<double> divided(const std::optional<T>& value, double unit) {
  if (!value) return std::nullopt;
  return static_cast<double>(*value) / unit;
}

double seconds(detail::Nanos time) { return static_cast<double>(time) / 1e9; }

py::object from_histogram(const detail::Histogram& histogram) {
  if (histogram.count() == 0) return py::none();
  py::dict out;
  out["count"] = histogram.count();
  const py::int_ high(static_cast<std::uint64_t>(histogram.sum() >> 64U));
  out["sum_ns"] = (high << py::int_(64)) | py::int_(static_cast<std::uint64_t>(histogram.sum()));
  out["min_ns"] = histogram.min();
  out["max_ns"] = histogram.max();
  out["p50_ns"] = histogram.quantile(0.5);
  out["p90_ns"] = histogram.quantile(0.9);
  out["p99_ns"] = histogram.quantile(0.99);
  out["p999_ns"] = histogram.quantile(0.999);
  py::list buckets;
  for (const auto& bucket : histogram.buckets()) {
    buckets.append(py::make_tuple(bucket.low, bucket.high, bucket.count));
  }
  out["buckets"] = buckets;
  return out;
}

py::dict from_row(const detail::TraceRow& row) {
  const detail::SinkRow& sink = row.sink;
  const std::optional<std::uint64_t> items = sink.items;
  py::dict out;
  out["time_s"] = seconds(sink.end);
  out["items"] = sink.items;
  out["throughput"] = sink.length > 0 ? divided(items, seconds(sink.length)) : std::nullopt;
  out["target_frequency"] = row.arrival.target_frequency;
  out["backlog"] = row.arrival.backlog;
  out["batch_size"] =
      sink.batches > 0 ? divided(items, static_cast<double>(sink.batches)) : std::nullopt;
  out["latency_mean_ms"] = divided(sink.latency_mean_ns, 1e6);
  out["latency_p99_ms"] = divided(sink.latency_p99_ns, 1e6);
  out["response_mean_ms"] = divided(sink.response_mean_ns, 1e6);
  out["response_p99_ms"] = divided(sink.response_p99_ns, 1e6);
  out["cpu_percent"] = row.cpu_percent;
  out["rss_mb"] = divided(row.resident_bytes, 1e6);
  return out;
}

/// Messages name files, whose names need not be UTF-8.
py::object from_message(const std::string& message) {
  return py::module_::import("os").attr("fsdecode")(py::bytes(message));
}

py::dict from_stage(const detail::StageTimes& stage) {
  py::dict out;
  out["name"] = stage.name;
  out["replicas"] = stage.replicas;
  out["items"] = stage.items;
  out["per_batch"] = from_histogram(stage.per_batch);
  return out;
}

}  // namespace

py::dict from_progress(const detail::Progress& progress) {
  py::dict out;
  out["started"] = progress.started;
  out["elapsed_s"] = seconds(progress.elapsed);
  out["items"] = progress.items;
  out["planned_items"] = progress.planned_items;
  py::list rows;
  for (const auto& row : progress.rows) rows.append(from_row(row));
  out["rows"] = rows;
  return out;
}

py::dict from_summary(const detail::Summary& summary) {
  py::dict out;
  out["items"] = summary.items;
  out["warmup_items"] = summary.warmup_items;
  out["batches"] = summary.batches;
  out["bytes_in"] = summary.bytes_in;
  out["elapsed_s"] = seconds(summary.elapsed);
  out["cpu_s"] = seconds(summary.cpu);
  out["peak_rss_mb"] = divided(summary.peak_resident_bytes, 1e6);
  out["nthreads"] = summary.nthreads;
  out["threads_seen"] = summary.threads_seen;
  out["operators"] = summary.operators;
  out["replicable"] = summary.replicable;
  out["digest"] = summary.digest;
  out["paced"] = summary.arrivals.paced;
  out["backlog_max"] = summary.arrivals.backlog_max;
  out["backlog_end"] = summary.arrivals.backlog_end;
  out["lag_max_s"] = seconds(summary.arrivals.lag_max);
  out["lag_end_s"] = seconds(summary.arrivals.lag_end);
  out["closed_slip_s"] = seconds(summary.arrivals.closed_slip);
  out["last_due_s"] = seconds(summary.arrivals.last_due);
  out["largest_batch"] = summary.largest_batch;
  out["longest_transit_s"] = seconds(summary.longest_transit);
  out["last_sink_s"] = seconds(summary.last_sink);
  out["in_flight_at_end"] = summary.in_flight_at_end;
  out["latency"] = from_histogram(summary.times.latency);
  out["response"] = from_histogram(summary.times.response);
  py::list stages;
  for (const auto& stage : summary.stages) stages.append(from_stage(stage));
  out["stages"] = stages;
  py::list warnings;
  for (const auto& [code, message] : summary.remarks.warnings) {
    warnings.append(py::make_tuple(code, from_message(message)));
  }
  out["warnings"] = warnings;
  out["skipped_files"] = summary.remarks.skipped_files;
  return out;
}

py::dict from_failure(const detail::Failure& failure) {
  constexpr std::array kKinds{"failed", "bad_input", "wrong_output", "stopped"};
  py::dict out;
  out["kind"] = kKinds.at(static_cast<std::size_t>(failure.kind));
  out["message"] = from_message(failure.message);
  return out;
}

}  // namespace spb::bindings
