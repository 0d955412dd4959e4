#include "posix/platform.h"

#include <fcntl.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <list>
#include <stdexcept>
#include <utility>

#include "posix/descriptor.h"
#include "posix/passing.h"
#include "posix/spawn.h"

namespace oma {
namespace {

constexpr int kOwnError = 125;
constexpr int kCannotExecute = 126;
constexpr int kNotFound = 127;

[[noreturn]] void fail(int exit_code, const std::string& subject, int error) {
  throw StartFailure{exit_code, subject + ": " + std::strerror(error), error == ETXTBSY};
}

int exit_code_for(int spawn_error) {
  if (spawn_error == ENOENT) return kNotFound;
  return spawn_error == EAGAIN || spawn_error == ENOMEM ? kOwnError : kCannotExecute;
}

// Whoever reads oma's output should not have to wait for a keeper that sits with a survivor.
void release_stdio() {
  const Descriptor null(open("/dev/null", O_RDWR | O_CLOEXEC));
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    if (!null || dup2(null.get(), fd) < 0) close(fd);
  }
}

// Lowers the soft limit on open files while it lives, because a child can only inherit a limit.
class OpenFilesLimit {
 public:
  explicit OpenFilesLimit(uint64_t soft) : applies_(soft > 0 && getrlimit(RLIMIT_NOFILE, &own_) == 0) {
    const rlimit lowered{std::min<rlim_t>(soft, own_.rlim_cur), own_.rlim_max};
    if (applies_) setrlimit(RLIMIT_NOFILE, &lowered);
  }
  OpenFilesLimit(const OpenFilesLimit&) = delete;
  OpenFilesLimit& operator=(const OpenFilesLimit&) = delete;
  ~OpenFilesLimit() {
    if (applies_) setrlimit(RLIMIT_NOFILE, &own_);
  }

 private:
  rlimit own_{};
  bool applies_;
};

pid_t spawn_command(Spawner& spawner, const Command& command) {
  const OpenFilesLimit limit(command.max_open_files);
  const std::vector<char*> environment = c_strings(command.environment);
  pid_t pid = 0;
  int error = spawner.spawn(pid, command.program, command.arguments, environment.data());
  if (error == ENOEXEC) {  // a script without "#!", which execvp and shells give to sh
    std::vector<std::string> arguments{"sh", command.program};
    arguments.insert(arguments.end(), command.arguments.begin() + 1, command.arguments.end());
    error = spawner.spawn(pid, "/bin/sh", arguments, environment.data());
  }
  if (error != 0) fail(exit_code_for(error), command.program, error);
  return pid;
}

}  // namespace

PosixPlatform::PosixPlatform(int argc, char** argv) {
  if (argc != 3) throw std::invalid_argument("this program is started by oma, not by hand");
  control_ = std::stoi(argv[1]);
  share_terminal_ = std::strcmp(argv[2], "terminal") == 0;
  if (fcntl(control_, F_SETFD, FD_CLOEXEC) != 0) throw_errno("control socket");
}

// Every wait hears SIGCHLD, and then only looks whether a child has ended.
void PosixPlatform::interrupt_wait() { kill(getpid(), SIGCHLD); }

void PosixPlatform::report(std::string_view lines) {
  send_with_descriptors(control_, lines, std::exchange(pipes_for_oma_, {}));
}

void PosixPlatform::leave_behind(const std::function<void()>& work) {
  if (fork() != 0) return;
  close(control_);
  release_stdio();
  // Unlike a keeper, this process guards nothing, so anybody may end it.
  sigset_t none{};
  sigemptyset(&none);
  sigprocmask(SIG_SETMASK, &none, nullptr);
  if (chdir("/") == 0) work();
  _exit(0);
}

void PosixPlatform::read_control(Wake& wake) {
  wake.input = read_some(control_);
  if (!wake.input.empty()) return;
  // The socket stays open: oma learns of this process's exit when it closes.
  wake.owner_gone = owner_gone_ = true;
  release_stdio();
}

int PosixPlatform::start_leader(const Command& command) {
  Spawner spawner;
  if (!share_terminal_) spawner.use_new_session();
  spawner.ignore_signals(command.ignored_signals);

  std::list<Descriptor> files;
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    const Stream& stream = command.stdio.at(static_cast<size_t>(fd));
    if (stream.pipe) spawner.pass(static_cast<int>(stream.pipe->commands), fd);
    if (stream.route != Route::kFile) continue;
    const int access = fd == STDIN_FILENO ? O_RDONLY : O_WRONLY | O_APPEND | O_NOFOLLOW;
    const Descriptor& file = files.emplace_back(open(stream.path.c_str(), access | O_CLOEXEC | O_NOCTTY));
    if (!file) fail(kOwnError, stream.path, errno);
    spawner.pass(file.get(), fd);
  }
  if (const Stream& input = command.stdio[0]; input.route == Route::kReplay) {
    if (!replay_) replay_.emplace(input.path, command.max_log_bytes);
    if (replay_->commands_end() >= 0) spawner.pass(replay_->commands_end(), STDIN_FILENO);
  }
  if (!command.cwd.empty() && chdir(command.cwd.c_str()) != 0) fail(kOwnError, command.cwd, errno);

  const pid_t pid = spawn_command(spawner, command);
  for (const Stream& stream : command.stdio) {
    const int reader = stream.pipe ? static_cast<int>(stream.pipe->keepers) : -1;
    if (reader >= 0 && (pipes_for_oma_.empty() || pipes_for_oma_.back() != reader)) pipes_for_oma_.push_back(reader);
  }
  // The command stays with the terminal; the keeper must outlive a signal to that process group.
  if (share_terminal_) setsid();
  return pid;
}

}  // namespace oma
