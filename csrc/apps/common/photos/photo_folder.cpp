#include "apps/common/photos/photo_folder.hpp"

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <fstream>
#include <iostream>
#include <limits>
#include <opencv2/imgcodecs.hpp>
#include <span>
#include <system_error>

namespace spb::apps {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kExamples = 3;

struct Listing {
  std::vector<PhotoFile> files;
  std::vector<fs::path> ancestors;  // The folders above the one that is being listed.
  Skipped* skipped;

  // NOLINTNEXTLINE(misc-no-recursion): as deep as the folders are
  void add(const fs::path& path, const fs::path& name) {
    std::error_code error;
    const fs::file_status status = fs::status(path, error);
    const auto is_path = [&](const fs::path& each) { return fs::equivalent(each, path, error); };
    // OpenCV judges a file by its first bytes.
    if (fs::is_regular_file(status) && !cv::haveImageReader(path)) {
      skipped->add(path, std::ifstream(path) ? "not an image that OpenCV reads" : "not readable");
    } else if (fs::is_regular_file(status)) {
      files.push_back({.path = path, .name = name.empty() ? path.filename() : name});
    } else if (!fs::is_directory(status)) {
      skipped->add(path, error ? error.message() : "not a regular file");
    } else if (std::ranges::any_of(ancestors, is_path)) {
      skipped->add(path, "a link to a folder that holds it");
    } else {
      ancestors.push_back(path);
      for (const fs::path& entry : fs::directory_iterator(path, error)) {
        if (entry.filename().native().starts_with('.')) {
          skipped->add(entry, "hidden");
        } else {
          add(entry, name / entry.filename());
        }
      }
      if (error) skipped->add(path, error.message());
      ancestors.pop_back();
    }
  }
};

/// OpenCV decodes a JPEG that lacks its end without any error, and leaves the missing rows unset.
bool is_cut_jpeg(std::span<const unsigned char> bytes) {
  if (bytes.size() < 2 || bytes[0] != 0xFF || bytes[1] != 0xD8) return false;
  for (std::size_t at = 2; at + 1 < bytes.size(); ++at) {
    if (bytes[at] != 0xFF) continue;
    const unsigned char marker = bytes[at + 1];
    if (marker == 0xD9) return false;
    // Segments are skipped, because a thumbnail inside a segment has an end marker of its own.
    const bool has_length = marker >= 0xC0 && marker != 0xFF && (marker < 0xD0 || marker > 0xD8);
    if (has_length && at + 3 < bytes.size()) at += 1 + (256U * bytes[at + 2]) + bytes[at + 3];
  }
  return true;
}

}  // namespace

std::string Skipped::examples() const {
  std::string text;
  std::size_t shown = 0;
  for (const auto& [path, reason] : reasons_) {
    if (shown == kExamples)
      return text.append(", and " + std::to_string(reasons_.size() - shown) + " more.");
    text.append(shown++ == 0 ? " Skipped: " : ", ").append(path).append(" (").append(reason) += ')';
  }
  return text.empty() ? text : text + '.';
}

void Skipped::add_remarks(Remarks& remarks) const {
  remarks.skipped_files = reasons_.size();
  if (reasons_.empty()) return;
  for (const auto& [path, reason] : reasons_)
    std::clog << "Skipped " << path << ": " << reason << '\n';
  remarks.warnings.push_back({.code = "files_skipped",
                              .message = std::to_string(reasons_.size()) +
                                         (reasons_.size() == 1 ? " file was" : " files were") +
                                         " not used, and the run's log.txt has the list." +
                                         examples()});
}

std::vector<PhotoFile> list_photos(const fs::path& folder, Skipped& skipped) {
  Listing listing{.files = {}, .ancestors = {}, .skipped = &skipped};
  listing.add(folder, {});
  std::ranges::sort(listing.files, {}, &PhotoFile::name);
  return std::move(listing.files);
}

cv::Mat read_photo(const fs::path& path) {
  std::ifstream file(path, std::ios::binary | std::ios::ate);
  if (!file) throw BadPhoto(std::generic_category().message(errno));
  const std::streamoff size = file.tellg();
  if (size > std::numeric_limits<int>::max()) throw BadPhoto("too large for OpenCV");
  std::vector<unsigned char> bytes(static_cast<std::size_t>(size));
  file.seekg(0).read(reinterpret_cast<char*>(bytes.data()), size);
  if (!file || is_cut_jpeg(bytes)) throw BadPhoto("cut short");
  try {
    if (cv::Mat photo = cv::imdecode(bytes, cv::IMREAD_COLOR); !photo.empty()) return photo;
  } catch (const cv::Exception&) {  // OpenCV throws for a size beyond its limits.
    throw BadPhoto("damaged, or larger than the limit of 250 million pixels");
  }
  throw BadPhoto("damaged or cut short");
}

}  // namespace spb::apps
