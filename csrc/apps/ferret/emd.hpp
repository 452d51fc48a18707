// The earth mover's distance (Rubner, Tomasi and Guibas, 2000).
#pragma once

#include "apps/ferret/signature.hpp"

namespace spb::apps::ferret {

/// The least work that moves the weight of one signature onto the other, where moving a unit
/// costs the Euclidean distance between the two regions' features.
float earth_movers_distance(const Signature& one, const Signature& other);

}  // namespace spb::apps::ferret
