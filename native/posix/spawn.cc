#include "posix/spawn.h"

#include <csignal>
#include <cstring>

namespace oma {
namespace {

// sigfillset leaves out the C library's own signals, which posix_spawn would then leave ignored in the child.
sigset_t every_signal() {
  sigset_t signals{};
  std::memset(&signals, 0xff, sizeof signals);
  sigdelset(&signals, SIGKILL);
  sigdelset(&signals, SIGSTOP);
  return signals;
}

}  // namespace

Spawner::Spawner() {
  posix_spawnattr_init(&attributes_);
  posix_spawn_file_actions_init(&actions_);
  const sigset_t all = every_signal();
  posix_spawnattr_setsigdefault(&attributes_, &all);
  sigset_t none{};
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes_, &none);
}

Spawner::~Spawner() {
  posix_spawn_file_actions_destroy(&actions_);
  posix_spawnattr_destroy(&attributes_);
}

void Spawner::use_new_session() { flags_ |= POSIX_SPAWN_SETSID; }

void Spawner::block_signals() {
  const sigset_t all = every_signal();
  posix_spawnattr_setsigmask(&attributes_, &all);
}

void Spawner::ignore_signals(const std::vector<int>& numbers) {
  sigset_t defaulted = every_signal();
  for (const int number : numbers) {
    if (std::signal(number, SIG_IGN) != SIG_ERR) sigdelset(&defaulted, number);
  }
  posix_spawnattr_setsigdefault(&attributes_, &defaulted);
}

void Spawner::pass(int fd, int as) { posix_spawn_file_actions_adddup2(&actions_, fd, as); }

void Spawner::pass_nothing_else() {
#ifdef POSIX_SPAWN_CLOEXEC_DEFAULT
  flags_ |= POSIX_SPAWN_CLOEXEC_DEFAULT;
#endif
}

int Spawner::spawn(pid_t& pid, const std::string& program, const std::vector<std::string>& arguments,
                   char* const* environment) {
  posix_spawnattr_setflags(&attributes_, static_cast<short>(flags_));
  return posix_spawn(&pid, program.c_str(), &actions_, &attributes_, c_strings(arguments).data(), environment);
}

std::vector<char*> c_strings(const std::vector<std::string>& strings) {
  std::vector<char*> pointers;
  pointers.reserve(strings.size() + 1);
  for (const std::string& string : strings) pointers.push_back(const_cast<char*>(string.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

}  // namespace oma
