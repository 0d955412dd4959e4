#include <algorithm>

#include "macos/proc_info.h"
#include "posix/system.h"

namespace oma {
namespace {

// Nothing for one that a system library has guarded: copying that would end this process.
template <typename Info>
std::optional<Info> read_unguarded(int fd, int flavor) {
  Info info{};
  const bool read = proc_pidfdinfo(getpid(), fd, flavor, &info, sizeof info) == sizeof info;
  return read && (info.pfi.fi_status & PROC_FP_GUARDED) == 0 ? std::optional(info) : std::nullopt;
}

std::optional<OpenDescriptor> describe(const proc_fdinfo& entry) {
  const int fd = entry.proc_fd;
  switch (entry.proc_fdtype) {
    case PROX_FDTYPE_KQUEUE:
      return OpenDescriptor{fd, true, 0};
    case PROX_FDTYPE_PIPE:
      // Each end has a handle of its own, and knows the other's.
      if (const auto pipe = read_unguarded<pipe_fdinfo>(fd, PROC_PIDFDPIPEINFO)) {
        return OpenDescriptor{fd, false, pipe->pipeinfo.pipe_handle ^ pipe->pipeinfo.pipe_peerhandle};
      }
      break;
    case PROX_FDTYPE_VNODE:
      if (read_unguarded<vnode_fdinfo>(fd, PROC_PIDFDVNODEINFO)) return OpenDescriptor{fd, false, 0};
      break;
    case PROX_FDTYPE_SOCKET:
      if (read_unguarded<socket_fdinfo>(fd, PROC_PIDFDSOCKETINFO)) return OpenDescriptor{fd, false, 0};
      break;
    default:  // the system libraries' own kinds
      break;
  }
  return std::nullopt;
}

}  // namespace

std::vector<OpenDescriptor> read_own_descriptors() {
  const auto list = [](void* buffer, int bytes) { return proc_pidinfo(getpid(), PROC_PIDLISTFDS, 0, buffer, bytes); };
  std::vector<OpenDescriptor> descriptors;
  for (const proc_fdinfo& entry : read_list<proc_fdinfo>("PROC_PIDLISTFDS", list)) {
    if (const auto descriptor = describe(entry)) descriptors.push_back(*descriptor);
  }
  const auto ascending = [](const OpenDescriptor& one, const OpenDescriptor& other) { return one.fd < other.fd; };
  std::sort(descriptors.begin(), descriptors.end(), ascending);
  return descriptors;
}

}  // namespace oma
