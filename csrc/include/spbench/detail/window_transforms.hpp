// Frozen: copies that the first release made in users' folders include this path and use these
// names. README.md in this folder has the rules. New code includes spbench/window_transforms.hpp.
#pragma once

#include "spbench/window_transforms.hpp"

namespace spb::detail {

using spb::MergeTransform;
using spb::PaneTransform;
using spb::WindowKernels;

}  // namespace spb::detail
