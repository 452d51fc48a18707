#include <pybind11/stl.h>

#include <algorithm>
#include <array>
#include <optional>
#include <variant>
#include <vector>

#include "bindings/convert.hpp"

namespace spb::bindings {
namespace {

namespace py = pybind11;

/// The entries of Summary::figures that only some runs have. Python gets None for a missing one.
constexpr std::array kOptionalFigures{"results", "late_records", "output_delay_p99_ms",
                                      "harness_ns"};

template <class T>
std::optional<double> divided(const std::optional<T>& value, double unit) {
  if (!value) return std::nullopt;
  return static_cast<double>(*value) / unit;
}

double seconds(detail::Nanos time) { return static_cast<double>(time) / 1e9; }

/// Gives the columns that a run's row and its trace share. All are None if nothing was measured.
void add_disturbance(py::dict& out, const std::optional<detail::Disturbance>& times) {
  const bool known = times && times->span > 0;
  const auto percent = [&](detail::Nanos detail::Disturbance::* time) {
    return known ? divided(std::optional((*times).*time), static_cast<double>(times->span) / 100)
                 : std::nullopt;
  };
  out["other_cpu_percent"] = percent(&detail::Disturbance::other_cpu);
  out["steal_percent"] = percent(&detail::Disturbance::steal);
  out["throttled_percent"] = percent(&detail::Disturbance::throttled);
  out["stopped_s"] = known ? std::optional(seconds(times->stopped)) : std::nullopt;
}

py::object from_contention(const detail::Summary& summary) {
  const auto& totals = summary.disturbance;
  const auto& pinned = summary.disturbance_of_pinned;
  if (!totals) return py::none();
  py::dict out;
  out["run_delay_s"] = seconds(totals->run_delay);
  out["total_run_delay_s"] = seconds(totals->total_run_delay);
  out["pinned_cpus"] = pinned ? pinned->cpus.size() : 0;
  out["pinned_other_s"] = seconds(pinned ? pinned->times.other_cpu : 0);
  out["threads"] = totals->threads;
  out["cpus"] = totals->cpus;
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
  out["power_w"] = row.power_w;
  out["rss_mb"] = divided(row.resident_bytes, 1e6);
  add_disturbance(out, row.disturbance);
  return out;
}

/// A message may name a file, and a file's name need not be UTF-8.
py::object from_message(const std::string& message) {
  return py::module_::import("os").attr("fsdecode")(py::bytes(message));
}

py::list from_rows(const std::vector<detail::TraceRow>& rows) {
  py::list out;
  for (const auto& row : rows) out.append(from_row(row));
  return out;
}

py::object from_pattern(const TimePattern* pattern) {
  if (pattern == nullptr) return py::none();
  py::dict out;
  out["shape"] = kShapeNames.at(static_cast<std::size_t>(pattern->shape));
  out["period_s"] = pattern->period_s;
  out["min"] = pattern->min;
  out["max"] = pattern->max;
  if (pattern->shape == Shape::spike) out["spike_percent"] = pattern->spike_percent;
  return out;
}

template <class T, class Variant>
std::optional<T> held(const Variant& variant) {
  const T* value = std::get_if<T>(&variant);
  return value != nullptr ? std::optional(*value) : std::nullopt;
}

/// The keys of the result are fields of a RunSpec.
py::dict from_preset(const detail::Preset& preset) {
  py::dict out;
  if (preset.rate) {
    out["frequency"] = held<double>(*preset.rate);
    out["freq_pattern"] = from_pattern(std::get_if<TimePattern>(&*preset.rate));
  }
  if (preset.batch_size) {
    out["batch_size"] = held<std::size_t>(*preset.batch_size);
    out["batch_pattern"] = from_pattern(std::get_if<TimePattern>(&*preset.batch_size));
    out["batch_cap"] = py::none();
    if (const auto eager = held<detail::Preset::Auto>(*preset.batch_size)) {
      out["batch_size"] = "auto";
      out["batch_cap"] = eager->cap;
    }
  }
  if (const auto interval_s = preset.batch_interval_s) {
    out["batch_interval_s"] = *interval_s > 0 ? interval_s : std::nullopt;
  }
  return out;
}

}  // namespace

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

py::dict from_progress(const detail::Progress& progress) {
  py::dict out;
  out["started"] = progress.started;
  out["elapsed_s"] = seconds(progress.elapsed);
  out["items"] = progress.items;
  out["planned_items"] = progress.planned_items;
  out["rows"] = from_rows(progress.rows.whole);
  py::list by_source;
  for (const auto& rows : progress.rows.by_source) by_source.append(from_rows(rows));
  out["source_rows"] = by_source;
  py::list switches;
  for (const detail::PolicySwitch& each : progress.switches) {
    py::dict row;
    row["time_s"] = seconds(each.time);
    row["queue"] = from_message(each.queue);
    row["wait"] = kWaitNames.at(static_cast<std::size_t>(each.policy));
    row["reason"] = from_message(each.reason);
    switches.append(row);
  }
  out["switches"] = switches;
  return out;
}

// NOLINTNEXTLINE(misc-no-recursion): a source has no sources
py::dict from_summary(const detail::Summary& summary) {
  py::dict out;
  out["items"] = summary.items;
  out["warmup_items"] = summary.warmup_items;
  out["batches"] = summary.batches;
  out["bytes_in"] = summary.bytes_in;
  out["elapsed_s"] = seconds(summary.elapsed());
  const detail::ResourceUsage usage = summary.to.usage - summary.from.usage;
  out["cpu_s"] = seconds(std::max<detail::Nanos>(0, usage.cpu));
  out["children_cpu_s"] = seconds(std::max<detail::Nanos>(0, usage.children_cpu));
  add_disturbance(out,
                  summary.disturbance ? std::optional(summary.disturbance->times) : std::nullopt);
  out["contention"] = from_contention(summary);
  out["placement"] = summary.placement;
  out["energy_j"] = divided(usage.energy_uj, 1e6);
  out["peak_rss_mb"] = divided(summary.peak_resident_bytes, 1e6);
  out["nthreads"] = summary.nthreads;
  out["threads_seen"] = summary.threads_seen;
  out["operators"] = summary.operators;
  out["serial_operators"] = summary.serial_operators;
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
  out["shortest_transit_s"] = seconds(summary.shortest_transit);
  for (const char* name : kOptionalFigures) out[name] = py::none();
  for (const auto& [name, figure] : summary.figures) out[name.c_str()] = figure;
  out["last_sink_s"] = seconds(summary.to.time);
  out["in_flight_at_end"] = summary.in_flight_at_end;
  out["latency"] = from_histogram(summary.times.latency);
  out["response"] = from_histogram(summary.times.response);
  add_stage_times(out, summary);
  py::list warnings;
  for (const auto& [code, message] : summary.remarks.warnings) {
    warnings.append(py::make_tuple(code, from_message(message)));
  }
  out["warnings"] = warnings;
  out["skipped_files"] = summary.remarks.skipped_files;
  out["notes"] = summary.notes;
  out["preset"] = from_preset(summary.preset);
  out["steered"] = summary.preset.changed_later;
  py::list sources;
  for (const auto& source : summary.sources) sources.append(from_summary(*source));
  out["sources"] = sources;
  return out;
}

py::list from_ranks(const std::vector<detail::RankUsage>& ranks) {
  py::list all;
  for (const detail::RankUsage& rank : ranks) {
    py::dict out;
    out["host"] = from_message(rank.host);
    out["allowed_cpus"] = rank.cpus;
    out["threads_seen"] = rank.threads;
    out["cpu_s"] = seconds(std::max<detail::Nanos>(0, rank.cpu));
    out["peak_rss_mb"] = divided(rank.peak_resident_bytes, 1e6);
    all.append(out);
  }
  return all;
}

py::dict from_failure(const detail::Failure& failure) {
  constexpr std::array kKinds{"failed", "bad_input", "wrong_output", "stopped"};
  py::dict out;
  out["kind"] = kKinds.at(static_cast<std::size_t>(failure.kind));
  out["message"] = from_message(failure.message);
  return out;
}

}  // namespace spb::bindings
