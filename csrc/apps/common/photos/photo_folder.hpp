// Folders of photos, as users have them: with other files among the photos, and damaged ones.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <opencv2/core.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "spbench/application.hpp"

namespace spb::apps {

/// The files that were left out, each once, with the reason.
class Skipped {
 public:
  void add(const std::string& path, const std::string& reason) { reasons_.emplace(path, reason); }
  /// Lists the first few skipped files, as the end of a message. The text is empty if there are
  /// none.
  [[nodiscard]] std::string examples() const;
  /// Adds the count and a warning, and writes the whole list to the run's log.
  void add_remarks(Remarks& remarks) const;

 private:
  std::map<std::string, std::string> reasons_;
};

struct PhotoFile {
  /// A string takes less memory than a filesystem::path, which also keeps each part.
  std::string path;
  std::string name;  ///< The path relative to the folder.
};

/// Lists the images at any depth below `folder`, sorted by name. `folder` may also be a single
/// file. Links are followed, hidden files are skipped, and suffixes play no part.
std::vector<PhotoFile> list_photos(const std::filesystem::path& folder, Skipped& skipped);

/// The message of this error is only the reason, without the file's name.
class BadPhoto : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Returns the photo as 8-bit BGR, turned upright. Throws BadPhoto.
cv::Mat read_photo(const std::filesystem::path& path);

}  // namespace spb::apps
