#pragma once

#include <fcntl.h>
#include <poll.h>
#include <sys/ioctl.h>

#include "posix/descriptor.h"

namespace oma {

// An unnamed pipe that no child inherits by accident. Only the keeper's main thread makes pipes and starts processes.
struct PipeEnds {
  PipeEnds() {
    int ends[2];
    if (pipe(ends) != 0) throw_errno("pipe");
    reader.reset(ends[0]);
    writer.reset(ends[1]);
    for (const int fd : ends) fcntl(fd, F_SETFD, FD_CLOEXEC);
  }

  [[nodiscard]] size_t waiting_bytes() const {
    int count = 0;
    return ioctl(reader.get(), FIONREAD, &count) == 0 ? static_cast<size_t>(count) : 0;
  }

  Descriptor reader;
  Descriptor writer;
};

// Lets one thread end the waits of another.
class Interruption {
 public:
  void raise() { pipe_.writer.reset(); }
  void clear() { pipe_.reader.reset(); }

  // Waits until `fd` is ready for `events`, or has hung up. False once `raise` has been called.
  [[nodiscard]] bool wait_for(int fd, short events) const {
    pollfd sources[] = {{pipe_.reader.get(), POLLIN, 0}, {fd, events, 0}};
    while (poll(sources, 2, -1) < 0 && errno == EINTR) {
    }
    return sources[0].revents == 0 && sources[1].revents != 0;
  }

 private:
  PipeEnds pipe_;
};

}  // namespace oma
