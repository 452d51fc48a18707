#include "harness/core/plugins.hpp"

#include <dlfcn.h>

#include <stdexcept>
#include <utility>

#include "spbench/ppi.hpp"

namespace spb::detail {
namespace {

class PatternFinder final : public Ppi {
 public:
  explicit PatternFinder(std::string wanted) : wanted_(std::move(wanted)) {}

  void chain(const std::string& pattern, std::function<void(Stream&)> run) override {
    chains(pattern, [run = std::move(run)](std::span<Stream* const> streams) {
      if (streams.size() != 1) {
        throw InputError("the benchmark takes one source. Declare its pattern with Ppi::chains.");
      }
      run(*streams.front());
    });
  }
  void chains(const std::string& pattern, DriveStreams run) override {
    if (pattern == wanted_) found.chains = std::move(run);
  }
  void query(const std::string& pattern, const DriveQuery& run) override {
    if (pattern == wanted_) found.query = run;
  }

  Drivers found;

 private:
  std::string wanted_;
};

}  // namespace

void* find_symbol(const std::string& path, const char* symbol, const char* feature) {
  void* library = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps dlerror's text for each thread
  if (library == nullptr) throw std::runtime_error(dlerror());
  void* entry = dlsym(library, symbol);
  if (entry == nullptr) throw std::runtime_error(path + " was built without " + feature);
  return entry;
}

ApplicationEntry* load_application(const std::string& path) {
  return find_entry<ApplicationEntry>(path, "spb_application_v1", "SPB_APPLICATION");
}

Drivers load_pattern(const std::string& path, const std::string& pattern) {
  PatternFinder finder(pattern);
  find_entry<void(Ppi&)>(path, "spb_ppi_v1", "SPB_PPI")(finder);
  if (!finder.found.chains && !finder.found.query)
    throw std::runtime_error(path + " declares no pattern '" + pattern + "'");
  const auto refuse = [](const auto& /*stream*/) {
    throw InputError(
        "the pattern is for the other kind of application. See `query` in app.yaml, and `queries` "
        "in benchmark.yaml.");
  };
  if (!finder.found.chains) finder.found.chains = refuse;
  if (!finder.found.query) finder.found.query = refuse;
  return std::move(finder.found);
}

}  // namespace spb::detail
