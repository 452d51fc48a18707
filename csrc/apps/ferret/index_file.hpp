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

/// One for each file of the corpus's folder.
struct IndexEntry {
  Signature signature;
  std::string fault;  // why the file has no signature
};

/// Its message is "damaged" or "stale", and the cause.
class UnusableIndex : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Nothing if there is no such file. Throws UnusableIndex.
std::optional<std::vector<IndexEntry>> read_index(const std::filesystem::path& path,
                                                  std::uint64_t fingerprint);

/// The file appears whole or not at all. Throws std::system_error.
void write_index(const std::filesystem::path& path, std::uint64_t fingerprint,
                 const std::vector<IndexEntry>& entries);

}  // namespace spb::apps::ferret
