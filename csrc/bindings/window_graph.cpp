// The function window_graph, which gives `-print` the threads of a window pattern.
#include "bindings/convert.hpp"
#include "bindings/module.hpp"
#include "engines/windows/shape.hpp"

namespace spb::bindings {

void register_window_graph(pybind11::module_& module) {
  module.def("window_graph", [](const std::string& pattern, std::size_t nthreads,
                                std::map<std::string, std::string> params, bool has_pool) {
    const ppis::windows::Shape shape(pattern, nthreads, Params(std::move(params)), has_pool);
    pybind11::list layers;
    for (const auto& layer : shape.layers())
      layers.append(pybind11::make_tuple(layer.name, layer.count));
    return layers;
  });
}

}  // namespace spb::bindings
