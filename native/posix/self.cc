#include "os/self.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>

#include <atomic>
#include <csignal>

#include "posix/descriptor.h"
#include "posix/system.h"

#ifdef __APPLE__
#include <crt_externs.h>
#else
#include <sys/prctl.h>

#include "linux/procfs.h"
#endif

namespace oma {
namespace {

void (*nodes_interrupt_handler)(int) = nullptr;
std::atomic<bool> may_be_from_terminal = false;

void note_interrupt(int number, [[maybe_unused]] siginfo_t* info, void* /*context*/) {
#ifdef SI_KERNEL
  may_be_from_terminal = info->si_code == SI_KERNEL;
#else
  may_be_from_terminal = true;
#endif
  nodes_interrupt_handler(number);
}

std::string join_terminated(char* const* strings) {
  std::string bytes;
  for (; *strings != nullptr; strings++) bytes.append(*strings).push_back('\0');
  return bytes;
}

}  // namespace

#ifdef __APPLE__
std::string raw_arguments() { return join_terminated(*_NSGetArgv()); }
std::string raw_environment() { return join_terminated(*_NSGetEnviron()); }

// macOS does not mark the terminal's signals, so any SIGINT counts as one while oma is in the foreground.
bool interrupt_came_from_terminal() {
  const Descriptor terminal(open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  return may_be_from_terminal && terminal && tcgetpgrp(terminal.get()) == getpgrp();
}
#else
std::string raw_arguments() { return read_proc_file("/proc/self/cmdline"); }
std::string raw_environment() { return join_terminated(environ); }
bool interrupt_came_from_terminal() { return may_be_from_terminal; }
#endif

size_t spare_descriptors() {
  constexpr rlim_t kPlenty = rlim_t{1} << 20U;
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return kPlenty;
  const auto allowed = static_cast<size_t>(std::min(limit.rlim_cur, kPlenty));
  return allowed - std::min(allowed, read_own_descriptors().size());
}

void watch_interrupts() {
  struct sigaction action {};
  if (sigaction(SIGINT, nullptr, &action) != 0 || (action.sa_flags & SA_SIGINFO) != 0) return;
  if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN) return;
  nodes_interrupt_handler = action.sa_handler;
  action.sa_sigaction = note_interrupt;
  action.sa_flags |= SA_SIGINFO;
  sigaction(SIGINT, &action, nullptr);
}

void die_by(int signal) {
  // A core of oma would pass for the command's, or replace it. Linux ignores the limit when cores go to a program.
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
#ifdef __linux__
  prctl(PR_SET_DUMPABLE, 0);
#endif
  static_cast<void>(std::signal(signal, SIG_DFL));
  sigset_t only{};
  sigemptyset(&only);
  sigaddset(&only, signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  static_cast<void>(raise(signal));
}

}  // namespace oma
