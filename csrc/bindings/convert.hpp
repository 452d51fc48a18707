// Conversions between the harness's types and plain Python data. The Python package's protocol.py
// describes the dictionaries.
#pragma once

#include <pybind11/pybind11.h>

#include <array>
#include <span>

#include "harness/core/config.hpp"
#include "harness/core/run.hpp"
#include "harness/programs/program_adapter.hpp"
#include "harness/ranks/rank_session.hpp"
#include "spbench/application.hpp"
#include "spbench/pacer.hpp"

namespace spb::bindings {

/// The name of each Shape, in the enumeration's order.
inline constexpr std::array kShapeNames{"wave",  "binary",      "increasing", "decreasing",
                                        "spike", "random-walk", "table"};

/// The name of each WaitPolicy, in the enumeration's order.
inline constexpr std::array kWaitNames{"block", "spin", "backoff2", "backoff3", "auto"};

detail::StreamConfig to_config(const pybind11::dict& job);
Setup to_setup(const pybind11::dict& job);
Pacer to_pacer(const pybind11::dict& job);
detail::ProgramSpec to_program_spec(const pybind11::dict& program, const Setup& setup);
std::unique_ptr<detail::Wire> load_wire(const pybind11::dict& program);
/// Converts a path or a message, whose bytes need not be UTF-8.
std::string to_bytes(const pybind11::handle& text);
std::vector<std::string> to_words(const pybind11::handle& given);

pybind11::dict from_progress(const detail::Progress& progress);
/// Returns None for an empty histogram.
pybind11::object from_histogram(const detail::Histogram& histogram);
/// Adds to a summary's keys all that is known when stages are timed.
void add_stage_times(pybind11::dict& out, const detail::Summary& summary);
pybind11::dict from_summary(const detail::Summary& summary);
pybind11::list from_ranks(const std::vector<detail::RankUsage>& ranks);
pybind11::dict from_failure(const detail::Failure& failure);

}  // namespace spb::bindings
