// A byte buffer that does not zero the memory that it grows into.
#pragma once

#include <memory>
#include <new>
#include <vector>

namespace spb::apps {

/// This allocator leaves new elements unset. Zeroing a megabyte for each item would be measured as
/// the operator's work.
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
