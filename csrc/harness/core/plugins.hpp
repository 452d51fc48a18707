// Loads applications and PPIs from shared libraries.
#pragma once

#include <memory>
#include <string>

#include "harness/core/run.hpp"
#include "harness/ranks/rank_group.hpp"
#include "spbench/application.hpp"

namespace spb::detail {

// A library is never unloaded: its runtime's threads may outlive the run.

using ApplicationEntry = Application*(const Setup&);

/// The one for the other kind of application throws InputError.
struct Drivers {
  DriveStreams chains;
  DriveQuery query;
};

/// Call this first: an application may have to come before the libraries that it shares with a PPI.
ApplicationEntry* load_application(const std::string& path);
Drivers load_pattern(const std::string& path, const std::string& pattern);
/// Returns when all ranks have called it.
std::unique_ptr<RankGroup> join_ranks(const std::string& path);

}  // namespace spb::detail
