#include "os/lock.h"

#include <sys/file.h>

#include "posix/descriptor.h"

namespace oma {

// Not fcntl locks: closing any descriptor of the file would drop those.
bool try_lock(int fd, bool shared) {
  if (flock(fd, (shared ? LOCK_SH : LOCK_EX) | LOCK_NB) == 0) return true;
  if (errno == EWOULDBLOCK || errno == EINTR) return false;
  throw_errno("flock");
}

void unlock(int fd) { flock(fd, LOCK_UN); }

}  // namespace oma
