#pragma once

#include <atomic>
#include <mutex>
#include <thread>

#include "keeper/saved_input.h"
#include "windows/win32.h"

namespace oma {

// As posix/replay.h: gives each attempt of a command the same stdin. A pipe is read ahead of the command.
class Replay {
 public:
  // Throws std::system_error.
  Replay(const std::string& path, uint64_t max_bytes);
  Replay(const Replay&) = delete;
  Replay& operator=(const Replay&) = delete;
  ~Replay();

  // Null if the command is to read the keeper's own stdin.
  [[nodiscard]] HANDLE commands_end() const { return reader_.get(); }

 private:
  void feed();
  bool give(std::string_view bytes);
  bool copy_next();

  SavedInput saved_;
  Handle input_;
  Handle reader_;
  Handle writer_;
  std::mutex closing_writer_;
  std::atomic<bool> must_stop_ = false;
  std::atomic<bool> is_feeding_ = false;
  std::thread feeder_;
};

}  // namespace oma
