#include "apps/ferret/corpus.hpp"

#include <sys/stat.h>

#include <filesystem>
#include <iostream>
#include <memory>
#include <system_error>
#include <utility>

#include "apps/common/csv.hpp"
#include "apps/ferret/index_file.hpp"

namespace spb::apps::ferret {
namespace {

/// The fingerprint changes when a file is added, removed, renamed or written, even if the file's
/// date is set back.
std::uint64_t fingerprint_of(const std::vector<PhotoFile>& files) {
  std::string listing;
  for (const PhotoFile& file : files) {
    struct stat status{};
    stat(file.path.c_str(), &status);
    append_row(listing, file.name, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
               status.st_ctim.tv_sec, status.st_ctim.tv_nsec);
  }
  return Digest::of(listing);
}

std::vector<IndexEntry> describe(const std::vector<PhotoFile>& files, const Params& params) {
  Segmenter segmenter = make_segmenter(params);
  const auto thumbnail = std::make_unique<Thumbnail>();
  const auto regions = std::make_unique<Regions>();
  std::vector<IndexEntry> entries;
  for (const PhotoFile& file : files) {
    IndexEntry& entry = entries.emplace_back();
    try {
      read_thumbnail(file.path, *thumbnail);
      segmenter.segment(thumbnail->rgb, *regions);
      extract(thumbnail->hsv, *regions, entry.signature);
    } catch (const BadPhoto& reason) {
      entry.fault = reason.what();
    }
  }
  return entries;
}

std::vector<IndexEntry> cached_entries(const std::vector<PhotoFile>& files, const Setup& setup,
                                       std::vector<Remarks::Warning>& warnings) {
  const std::string& folder = setup.params.text("corpus");
  std::string key;
  append_row(key, std::filesystem::canonical(folder).native(), setup.params.text("complexity"),
             setup.params.text("min_region"), CV_VERSION);
  const std::string path = setup.cache_folder + "/" + std::to_string(Digest::of(key)) + ".index";
  const std::uint64_t fingerprint = fingerprint_of(files);
  try {
    if (auto entries = read_index(path, fingerprint)) return std::move(*entries);
  } catch (const UnusableIndex& cause) {
    warnings.push_back({.code = "index_rebuilt",
                        .message = "The index " + path + " of " + folder + " was " + cause.what() +
                                   ", so it was built again before the clock started."});
  }
  std::vector<IndexEntry> entries = describe(files, setup.params);
  try {
    write_index(path, fingerprint, entries);
    std::clog << "Built the index " << path << " of " << folder << '\n';
  } catch (const std::system_error& error) {
    warnings.push_back({.code = "index_not_saved",
                        .message = "The index " + path + " cannot be written (" +
                                   error.code().message() + "), so every run will build it."});
  }
  return entries;
}

}  // namespace

Segmenter make_segmenter(const Params& params) {
  return {params.number("complexity"), params.number("min_region")};
}

Corpus load_corpus(const Setup& setup, Skipped& skipped) {
  const std::string& folder = setup.params.text("corpus");
  const std::vector<PhotoFile> files = list_photos(folder, skipped);
  Corpus corpus;
  std::vector<IndexEntry> entries = cached_entries(files, setup, corpus.warnings);
  for (std::size_t index = 0; index < files.size(); ++index) {
    if (IndexEntry& entry = entries.at(index); entry.signature.empty()) {
      skipped.add(files[index].path, entry.fault);
    } else {
      corpus.names.push_back(files[index].name);
      corpus.signatures.push_back(std::move(entry.signature));
    }
  }
  if (corpus.names.empty()) {
    throw InputError("-param corpus: " + folder + " has no photo to search." + skipped.examples());
  }
  return corpus;
}

}  // namespace spb::apps::ferret
