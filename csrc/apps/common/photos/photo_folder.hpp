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
  /// The first few, as the end of a message. Empty if there are none.
  [[nodiscard]] std::string examples() const;
  /// Adds the count and a warning, and writes the whole list to the run's log.
  void add_remarks(Remarks& remarks) const;

 private:
  std::map<std::string, std::string> reasons_;
};

struct PhotoFile {
  std::string path;  ///< Not a filesystem::path, which also keeps each of its parts.
  std::string name;  ///< Below the folder.
};

/// The images below `folder` at any depth, sorted by name, or else that one file. Links are
/// followed. What is hidden is skipped, and suffixes play no part.
std::vector<PhotoFile> list_photos(const std::filesystem::path& folder, Skipped& skipped);

/// Its message is the reason alone.
class BadPhoto : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The photo as 8-bit BGR, turned upright. Throws BadPhoto.
cv::Mat read_photo(const std::filesystem::path& path);

}  // namespace spb::apps
