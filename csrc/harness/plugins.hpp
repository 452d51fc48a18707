// Loads applications and PPIs from shared libraries.
#pragma once

#include <memory>
#include <string>

#include "harness/run.hpp"
#include "spbench/application.hpp"

namespace spb::detail {

// A library is never unloaded: its runtime's threads may outlive the run.

std::unique_ptr<Application> load_application(const std::string& path, const Setup& setup);
DriveStream load_pattern(const std::string& path, const std::string& pattern);

}  // namespace spb::detail
