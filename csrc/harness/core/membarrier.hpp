// A fence that one thread runs on behalf of all, so that the others need none on their fast paths.
#pragma once

#include <linux/membarrier.h>
#include <sys/syscall.h>
#include <unistd.h>

namespace spb::threading {

/// Whether membarrier_all_threads() works. In a process that has several threads, the first call
/// takes some milliseconds.
inline bool has_membarrier() noexcept {
  static const bool has =
      syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
  return has;
}

/// Acts as if every thread of the process had run a full fence.
inline void membarrier_all_threads() noexcept {
  syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0);
}

}  // namespace spb::threading
