// Frozen: copies that the first release made in users' folders include this path and use these
// names. README.md in this folder has the rules. New code includes spbench/file_descriptor.hpp.
#pragma once

#include "spbench/file_descriptor.hpp"

namespace spb::detail {

using Descriptor = FileDescriptor;

}  // namespace spb::detail
