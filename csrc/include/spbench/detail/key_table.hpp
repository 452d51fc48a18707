// Frozen: copies that the first release made in users' folders include this path and use these
// names. README.md in this folder has the rules. New code includes spbench/key_table.hpp.
#pragma once

#include "spbench/key_table.hpp"

namespace spb::detail {

using spb::KeyTable;

}  // namespace spb::detail
