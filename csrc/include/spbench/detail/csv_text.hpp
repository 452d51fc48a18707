// Frozen: copies that the first release made in users' folders include this path and use these
// names. README.md in this folder has the rules. New code includes spbench/csv_text.hpp.
#pragma once

#include "spbench/csv_text.hpp"

namespace spb::detail {

using spb::append_csv_text;

}  // namespace spb::detail
