#pragma once

#include <string>
#include <thread>

#include "keeper/saved_input.h"
#include "posix/pipe_ends.h"

namespace oma {

// Gives each attempt of a command the same stdin. A file is wound back. A pipe is passed on as it fills, and what the
// command takes is saved, to be given to the next attempt first.
class Replay {
 public:
  // `path` holds what earlier attempts have saved. Saving ends once it is past `max_bytes`. Throws std::system_error.
  Replay(const std::string& path, uint64_t max_bytes);
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;
  ~Replay();

  // Negative if the command is to read the keeper's own stdin.
  [[nodiscard]] int commands_end() const { return feeder_.joinable() ? feed_.reader.get() : -1; }

 private:
  void feed();
  bool give(std::string_view bytes);
#ifdef __linux__
  bool lend_next();
#endif
  bool copy_next();

  SavedInput saved_;
  Descriptor input_{fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)};
  PipeEnds feed_;
  Interruption interruption_;
  std::thread feeder_;
};

}  // namespace oma
