// The kernel's number for the calling thread. glibc has gettid only since release 2.30.
#pragma once

#include <sys/syscall.h>
#include <unistd.h>

namespace spb::detail {

inline pid_t thread_id() noexcept { return static_cast<pid_t>(syscall(SYS_gettid)); }

}  // namespace spb::detail
