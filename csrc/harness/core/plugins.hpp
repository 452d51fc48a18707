// Loads applications and PPIs from shared libraries. A library is never unloaded, because its
// runtime's threads may outlive the run.
#pragma once

#include <functional>
#include <string>

#include "harness/core/run.hpp"
#include "spbench/application.hpp"
#include "spbench/ppi.hpp"

namespace spb::detail {

using ApplicationEntry = Application*(const Setup&);
using DriveQuery = std::function<void(QueryStream&)>;

/// The functions that a PPI declared for one pattern. The function for a kind of application that
/// the pattern does not run throws InputError.
struct Drivers {
  DriveStreams chains;
  DriveQuery query;
};

/// Loads the library and finds `symbol` in it. If the symbol is missing, the error says that the
/// library was built without `feature`.
void* find_symbol(const std::string& path, const char* symbol, const char* feature);

template <class Function>
Function* find_entry(const std::string& path, const char* symbol, const char* feature) {
  return reinterpret_cast<Function*>(find_symbol(path, symbol, feature));
}

/// Load the application before the PPI. An application may have to come before the libraries that
/// the two share in the search for symbols.
ApplicationEntry* load_application(const std::string& path);
Drivers load_pattern(const std::string& path, const std::string& pattern);

}  // namespace spb::detail
