// An index file holds the XXH64 of the rest of the file, then the fingerprint, and then each
// entry's signature and fault. Each signature and each fault follows its length.
#include "apps/ferret/index_file.hpp"

#include <cstring>
#include <fstream>
#include <iterator>
#include <random>
#include <span>
#include <system_error>

#include "spbench/digest.hpp"
#include "spbench/output_file.hpp"

namespace spb::apps::ferret {
namespace {

using Word = std::uint64_t;

void put_word(std::string& bytes, Word word) {
  bytes.append(reinterpret_cast<const char*>(&word), sizeof word);
}

void put_list(std::string& bytes, const auto& list) {
  put_word(bytes, list.size());
  bytes.append(reinterpret_cast<const char*>(list.data()), std::span(list).size_bytes());
}

void take(std::span<const char>& bytes, void* into, std::size_t size) {
  if (size > bytes.size()) throw UnusableIndex("damaged (it is cut short)");
  if (size != 0) std::memcpy(into, bytes.data(), size);
  bytes = bytes.subspan(size);
}

Word take_word(std::span<const char>& bytes) {
  Word word = 0;
  take(bytes, &word, sizeof word);
  return word;
}

void take_list(std::span<const char>& bytes, auto& list) {
  list.resize(take_word(bytes));
  take(bytes, list.data(), std::span(list).size_bytes());
}

}  // namespace

std::optional<std::vector<IndexEntry>> read_index(const std::filesystem::path& path,
                                                  std::uint64_t fingerprint) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(path, ignored)) return std::nullopt;
  std::ifstream file(path, std::ios::binary);
  const std::string contents(std::istreambuf_iterator<char>(file), {});
  std::span<const char> bytes = contents;
  if (const Word stored = take_word(bytes); stored != Digest::of(bytes)) {
    throw UnusableIndex("damaged (its checksum is wrong)");
  }
  if (take_word(bytes) != fingerprint) throw UnusableIndex("stale (the folder has changed)");
  std::vector<IndexEntry> entries;
  while (!bytes.empty()) {
    take_list(bytes, entries.emplace_back().signature);
    take_list(bytes, entries.back().fault);
  }
  return entries;
}

void write_index(const std::filesystem::path& path, std::uint64_t fingerprint,
                 const std::vector<IndexEntry>& entries) {
  std::string body;
  put_word(body, fingerprint);
  for (const IndexEntry& entry : entries) {
    put_list(body, entry.signature);
    put_list(body, entry.fault);
  }
  std::string head;
  put_word(head, Digest::of(body));

  std::filesystem::create_directories(path.parent_path());
  const std::string draft = path.native() + "." + std::to_string(std::random_device()()) + ".part";
  try {
    OutputFile file(draft, false);
    file.write(head);
    file.write(body);
    file.close();
    std::filesystem::rename(draft, path);
  } catch (const std::system_error&) {
    std::error_code ignored;
    std::filesystem::remove(draft, ignored);
    throw;
  }
}

}  // namespace spb::apps::ferret
