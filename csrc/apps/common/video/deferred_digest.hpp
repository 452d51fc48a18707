// Lets the hash of a video's frames wait until the clock has stopped.
//
// The hash is one chain over all pixels, so it cannot be divided among workers, and in the sink it
// would limit the throughput. But an annotated frame is a loaded frame with few changes. A worker
// lists those changes, the sink keeps the list, and the frames are put together again at the end.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <unordered_map>
#include <vector>

#include "spbench/digest.hpp"

namespace spb::apps {

/// Where some bytes differ from an original of the same length.
class Changes {
 public:
  void find(std::span<const char> original, std::span<const char> changed) {
    ranges_.clear();
    bytes_.clear();
    for (std::size_t block = 0; block < original.size(); block += kBlock) {
      const std::size_t end = std::min(block + kBlock, original.size());
      if (std::memcmp(&original[block], &changed[block], end - block) == 0) continue;
      for (std::size_t at = block; at < end; at += kPiece) {
        const auto piece = changed.subspan(at, std::min(kPiece, end - at));
        if (!std::ranges::equal(piece, original.subspan(at, piece.size()))) add(at, piece);
      }
    }
  }

  /// Adds the changed bytes, whole, to the digest.
  void hash(std::span<const char> original, Digest& digest) const {
    std::size_t done = 0;
    std::span<const char> rest = bytes_;
    for (const auto [start, end] : ranges_) {
      digest.add(original.subspan(done, start - done));
      digest.add(rest.first(end - start));
      rest = rest.subspan(end - start);
      done = end;
    }
    digest.add(original.subspan(done));
  }

  [[nodiscard]] std::size_t memory() const noexcept {
    return sizeof(Changes) + bytes_.size() + (ranges_.size() * sizeof(Range));
  }
  bool operator==(const Changes&) const = default;

 private:
  static constexpr std::size_t kBlock = 256;
  static constexpr std::size_t kPiece = 16;
  struct Range {
    std::size_t start, end;
    bool operator==(const Range&) const = default;
  };

  void add(std::size_t at, std::span<const char> piece) {
    if (ranges_.empty() || ranges_.back().end != at) ranges_.push_back({.start = at, .end = at});
    ranges_.back().end += piece.size();
    bytes_.insert(bytes_.end(), piece.begin(), piece.end());
  }

  std::vector<Range> ranges_;
  std::vector<char> bytes_;
};

/// Gives the value that Digest gives for the same bytes. An input that loops takes no more memory,
/// as long as each pass makes the same changes.
class DeferredDigest {
 public:
  /// What is waiting is hashed at once if it comes to take more memory than this.
  explicit DeferredDigest(std::size_t most_bytes) : most_bytes_(most_bytes) {}

  void add(std::span<const char> bytes) {
    hash_waiting();
    digest_.add(bytes);
  }

  /// `original` must stay as it is for as long as this lives.
  void add(std::span<const char> original, const Changes& changes) {
    const auto [known, is_new] = latest_.try_emplace(original.data(), entries_.size());
    if (is_new || entries_[known->second].changes != changes) {
      known->second = entries_.size();
      entries_.push_back({.original = original, .changes = changes});
      bytes_ += changes.memory();
    }
    if (waiting_.empty() || waiting_.back().end != known->second) {
      waiting_.push_back({.first = known->second, .end = known->second});
      bytes_ += sizeof(Entries);
    }
    ++waiting_.back().end;
    if (bytes_ > most_bytes_) hash_waiting();
  }

  [[nodiscard]] std::uint64_t value() {
    hash_waiting();
    return digest_.value();
  }

 private:
  struct Entry {
    std::span<const char> original;
    Changes changes;
  };
  struct Entries {
    std::size_t first, end;
  };

  void hash_waiting() {
    if (waiting_.empty()) return;
    for (const auto [first, end] : waiting_) {
      for (const Entry& entry : std::span(entries_).subspan(first, end - first))
        entry.changes.hash(entry.original, digest_);
    }
    waiting_.clear();
    entries_.clear();
    latest_.clear();
    bytes_ = 0;
  }

  std::size_t most_bytes_;
  std::size_t bytes_ = 0;
  std::vector<Entry> entries_;
  std::unordered_map<const char*, std::size_t> latest_;  // Each original's latest entry.
  std::vector<Entries> waiting_;  // These runs of entries have yet to be hashed, in this order.
  Digest digest_;
};

}  // namespace spb::apps
