// Bytes that are about to be overwritten.
#pragma once

#include <memory>
#include <new>
#include <vector>

namespace spb::apps {

/// Leaves new elements unset. Zeroing a megabyte for each item would be measured as the operator's.
template <class T>
struct UnsetAllocator : std::allocator<T> {
  template <class U>
  struct rebind {  // NOLINT(readability-identifier-naming): the standard's name
    using other = UnsetAllocator<U>;
  };
  template <class U>
  void construct(U* place) noexcept {
    ::new (static_cast<void*>(place)) U;
  }
};

using Buffer = std::vector<char, UnsetAllocator<char>>;

}  // namespace spb::apps
