#include "apps/ferret/queries.hpp"

#include <filesystem>
#include <utility>

#include "spbench/memory.hpp"

namespace spb::apps::ferret {

Queries::Queries(const Setup& setup, Skipped& skipped) {
  std::vector<PhotoFile> files = list_photos(setup.input_path, skipped);
  if (setup.in_memory) require_memory(setup.input_path, files.size() * sizeof(Thumbnail));
  const auto thumbnail = std::make_unique<Thumbnail>();
  for (PhotoFile& file : files) {
    try {
      read_thumbnail(file.path, *thumbnail);
      if (setup.in_memory) loaded_.push_back(*thumbnail);
      const std::uint64_t bytes = std::filesystem::file_size(file.path);
      photos_.push_back({.file = std::move(file), .bytes = bytes});
    } catch (const BadPhoto& reason) {
      skipped.add(file.path, reason.what());
    }
  }
  if (photos_.empty()) {
    throw InputError("the input " + setup.input_path + " has no photo." + skipped.examples());
  }
}

const Thumbnail& Queries::read(std::size_t index, std::unique_ptr<Thumbnail>& buffer) const {
  if (!loaded_.empty()) return loaded_[index];
  if (!buffer) buffer = std::make_unique<Thumbnail>();
  const std::string& path = photos_[index].file.path;
  try {
    read_thumbnail(path, *buffer);
  } catch (const BadPhoto& reason) {
    throw InputError("the input " + path + " changed during the run: " + reason.what());
  }
  return *buffer;
}

}  // namespace spb::apps::ferret
