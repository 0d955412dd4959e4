#pragma once

#include <spawn.h>

#include <string>
#include <vector>

namespace oma {

// posix_spawn, with every signal back at its default action unless it is to be ignored.
class Spawner {
 public:
  Spawner();
  Spawner(const Spawner&) = delete;
  Spawner& operator=(const Spawner&) = delete;
  ~Spawner();

  void use_new_session();
  void block_signals();
  // Makes the caller ignore them too, because a child can only inherit that.
  void ignore_signals(const std::vector<int>& numbers);
  void pass(int fd, int as);
  // Only macOS can, and only it needs to: it has no way to make a socket that is close-on-exec from the start.
  void pass_nothing_else();

  // Returns 0 and sets `pid`, or returns an errno.
  int spawn(pid_t& pid, const std::string& program, const std::vector<std::string>& arguments,
            char* const* environment);

 private:
  posix_spawnattr_t attributes_{};
  posix_spawn_file_actions_t actions_{};
  int flags_ = POSIX_SPAWN_SETSIGDEF | POSIX_SPAWN_SETSIGMASK;
};

// Null-terminated, and valid as long as `strings` is.
std::vector<char*> c_strings(const std::vector<std::string>& strings);

}  // namespace oma
