// The out-of-order engine of Miao and others' StreamBox.
#include "engines/epochs/engine.hpp"
#include "spbench/ppi.hpp"

SPB_PPI(ppi) {
  ppi.query("epochs", [](spb::QueryStream& stream) { spb::ppis::epochs::Engine(stream).run(); });
}
