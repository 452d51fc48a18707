// A hash table for keys whose hashes are known already, such as those of a query's rows. Each entry
// has a number, which stays the same until the entry is erased. std::unordered_map would hash
// again, divide by a prime and follow a pointer, for each record.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

namespace spb {

template <class Key, class Value>
class KeyTable {
 public:
  struct Entry {
    [[no_unique_address]] Key key;
    std::uint64_t hash;
    Value value;
  };

  /// Returns the number of the key's entry, and adds the entry if it is missing. A new entry's
  /// value is `initial`. Without `initial`, the value is a default one, or whatever an erased entry
  /// left behind.
  [[gnu::always_inline]] std::uint32_t find_or_add(std::uint64_t hash, const Key& key,
                                                   const auto&... initial) {
    for (std::size_t at = hash & mask_;; at = (at + 1) & mask_) {
      if (buckets_[at] == kNone) [[unlikely]] {
        return add(hash, key, initial...);
      }
      const std::uint32_t entry = buckets_[at] ^ tag_of(hash);
      if (entry <= mask_ && entries_[entry].key == key) [[likely]] {
        return entry;
      }
    }
  }

  /// Returns the key's value, or null if the key is not in the table.
  [[nodiscard]] const Value* find(std::uint64_t hash, const Key& key) const noexcept {
    for (std::size_t at = hash & mask_; buckets_[at] != kNone; at = (at + 1) & mask_) {
      const std::uint32_t entry = buckets_[at] ^ tag_of(hash);
      if (entry <= mask_ && entries_[entry].key == key) return &entries_[entry].value;
    }
    return nullptr;
  }

  /// Returns a function that works like find(), until an entry is added or erased. It has its own
  /// copy of the table's addresses, which a loop can so keep in registers.
  [[nodiscard]] auto finder() noexcept {
    return [mask = mask_, buckets = buckets_.data(), entries = entries_.data()](
               std::uint64_t hash, const Key& key) -> Value* {
      for (std::size_t at = hash & mask; buckets[at] != kNone; at = (at + 1) & mask) {
        const std::uint32_t entry = buckets[at] ^ static_cast<Bucket>(hash & ~mask);
        if (entry <= mask && entries[entry].key == key) [[likely]] {
          return &entries[entry].value;
        }
      }
      return nullptr;
    };
  }

  /// These prefetch the two steps of a look-up that is to come: first the bucket, and later the
  /// entry.
  void prefetch_bucket(std::uint64_t hash) const noexcept {
    __builtin_prefetch(&buckets_[hash & mask_]);
  }
  void prefetch_entry(std::uint64_t hash) const noexcept {
    const Bucket bucket = buckets_[hash & mask_];
    __builtin_prefetch(entries_.data() + (bucket != kNone ? bucket & mask_ : 0));
  }

  void erase(std::uint32_t entry) {
    std::size_t hole = entries_[entry].hash & mask_;
    while ((buckets_[hole] & mask_) != entry) hole = (hole + 1) & mask_;
    for (std::size_t at = (hole + 1) & mask_; buckets_[at] != kNone; at = (at + 1) & mask_) {
      if (((at - entries_[buckets_[at] & mask_].hash) & mask_) >= ((at - hole) & mask_))
        buckets_[std::exchange(hole, at)] = buckets_[at];
    }
    buckets_[hole] = kNone;
    erased_.push_back(entry);
  }

  /// Removes every entry, and keeps the memory.
  void clear() noexcept {
    std::ranges::fill(buckets_, kNone);
    entries_.clear();
    erased_.clear();
  }

  Entry& operator[](std::uint32_t entry) noexcept { return entries_[entry]; }
  [[nodiscard]] std::size_t size() const noexcept { return entries_.size() - erased_.size(); }
  /// Returns one more than the largest entry number that has been used.
  [[nodiscard]] std::uint32_t end() const noexcept {
    return static_cast<std::uint32_t>(entries_.size());
  }

 private:
  // A bucket holds an entry's number in the bits of the mask, and bits of the entry's hash above
  // them. With four-byte buckets, the tables of two open windows more often fit the cache together.
  // At most half of the buckets are in use, so no used bucket is all ones.
  using Bucket = std::uint32_t;
  static constexpr Bucket kNone = ~Bucket{0};

  [[nodiscard]] Bucket tag_of(std::uint64_t hash) const noexcept {
    return static_cast<Bucket>(hash & ~mask_);
  }
  void place(std::uint32_t entry) noexcept {
    const std::uint64_t hash = entries_[entry].hash;
    std::size_t at = hash & mask_;
    while (buckets_[at] != kNone) at = (at + 1) & mask_;
    buckets_[at] = tag_of(hash) | entry;
  }

  [[gnu::noinline]] std::uint32_t add(std::uint64_t hash, const Key& key, const auto&... initial) {
    std::uint32_t entry = end();
    if (erased_.empty()) {
      entries_.push_back({.key = key, .hash = hash, .value = Value(initial...)});
    } else {
      entry = erased_.back();
      erased_.pop_back();
      entries_[entry].key = key;
      entries_[entry].hash = hash;
      ((entries_[entry].value = initial), ...);
    }
    // A collision is a mispredicted branch, so a table that fits the cache is kept sparse.
    if (erased_.empty() && entries_.size() * (mask_ < 32'767 ? 16 : 2) > buckets_.size()) {
      mask_ = (2 * mask_) + 1;
      buckets_.assign(mask_ + 1, kNone);
      for (std::uint32_t each = 0; each < end(); ++each) place(each);
    } else {
      place(entry);
    }
    return entry;
  }

  std::size_t mask_ = 15;
  std::vector<Bucket> buckets_ = std::vector<Bucket>(16, kNone);
  std::vector<Entry> entries_;
  std::vector<std::uint32_t> erased_;
};

}  // namespace spb
