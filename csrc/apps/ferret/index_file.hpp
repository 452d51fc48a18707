// The file that keeps a corpus's signatures. Only the build that wrote it reads it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "apps/ferret/signature.hpp"

namespace spb::apps::ferret {

/// The index has one entry for each file of the corpus's folder.
struct IndexEntry {
  Signature signature;
  std::string fault;  // The reason why the file has no signature.
};

/// The message of this error is "damaged" or "stale", followed by the cause.
class UnusableIndex : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Returns nothing if there is no such file. Throws UnusableIndex.
std::optional<std::vector<IndexEntry>> read_index(const std::filesystem::path& path,
                                                  std::uint64_t fingerprint);

/// The file appears whole or not at all. Throws std::system_error.
void write_index(const std::filesystem::path& path, std::uint64_t fingerprint,
                 const std::vector<IndexEntry>& entries);

}  // namespace spb::apps::ferret
