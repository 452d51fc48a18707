// The photos to search for, decoded as they are read or loaded for `-in-memory`.
#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <memory>
#include <vector>

#include "apps/common/photos/photo_folder.hpp"
#include "apps/ferret/thumbnail.hpp"
#include "spbench/application.hpp"

namespace spb::apps::ferret {

class Queries {
 public:
  struct Photo {
    PhotoFile file;
    std::uint64_t bytes;
  };

  /// Decodes every file once, so that no measured time goes to a file that is skipped. Throws
  /// InputError if no photo is left.
  Queries(const Setup& setup, Skipped& skipped);

  [[nodiscard]] const std::vector<Photo>& photos() const noexcept { return photos_; }
  /// Returns the loaded thumbnail. If none is loaded, the photo is read into `buffer`, which is
  /// allocated on first use.
  const Thumbnail& read(std::size_t index, std::unique_ptr<Thumbnail>& buffer) const;

 private:
  std::vector<Photo> photos_;
  std::deque<Thumbnail> loaded_;
};

}  // namespace spb::apps::ferret
