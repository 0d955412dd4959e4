#include "posix/platform.h"

#include <fcntl.h>

#include <cstring>
#include <list>
#include <stdexcept>

#include "posix/descriptor.h"
#include "posix/spawn.h"

namespace oma {
namespace {

constexpr int kOwnError = 125;
constexpr int kCannotExecute = 126;
constexpr int kNotFound = 127;

[[noreturn]] void fail(int exit_code, const std::string& subject, int error) {
  throw StartFailure{exit_code, subject + ": " + std::strerror(error)};
}

int exit_code_for(int spawn_error) {
  if (spawn_error == ENOENT) return kNotFound;
  return spawn_error == EAGAIN || spawn_error == ENOMEM ? kOwnError : kCannotExecute;
}

}  // namespace

PosixPlatform::PosixPlatform(int argc, char** argv) {
  if (argc != 3) throw std::invalid_argument("this program is started by oma, not by hand");
  control_ = std::stoi(argv[1]);
  share_terminal_ = std::strcmp(argv[2], "terminal") == 0;
  if (fcntl(control_, F_SETFD, FD_CLOEXEC) != 0) throw_errno("control socket");
}

void PosixPlatform::report(std::string_view lines) { write_all(control_, lines); }

void PosixPlatform::read_control(Wake& wake) {
  wake.input = read_some(control_);
  if (!wake.input.empty()) return;
  wake.owner_gone = true;
  control_ = -1;  // left open: oma learns of this process's exit when it closes
  // Whoever reads oma's output should not have to wait for a keeper that sits with a survivor.
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) close(fd);
}

int PosixPlatform::start_leader(const Command& command) const {
  Spawner spawner;
  if (!share_terminal_) spawner.use_new_session();

  std::list<Descriptor> files;
  const auto redirect = [&](int fd, const std::string& path, int flags) {
    if (path.empty()) return;
    const Descriptor& file = files.emplace_back(open(path.c_str(), flags | O_CLOEXEC | O_NOCTTY));
    if (!file) fail(kOwnError, path, errno);
    spawner.pass(file.get(), fd);
  };
  redirect(STDIN_FILENO, command.stdin_path, O_RDONLY);
  redirect(STDOUT_FILENO, command.stdout_path, O_WRONLY | O_APPEND);
  redirect(STDERR_FILENO, command.stderr_path, O_WRONLY | O_APPEND);
  if (chdir(command.cwd.c_str()) != 0) fail(kOwnError, command.cwd, errno);

  const std::vector<char*> environment = c_strings(command.environment);
  pid_t pid = 0;
  int error = spawner.spawn(pid, command.program, command.arguments, environment.data());
  if (error == ENOEXEC) {  // a script without "#!", which execvp and shells give to sh
    std::vector<std::string> arguments{"sh", command.program};
    arguments.insert(arguments.end(), command.arguments.begin() + 1, command.arguments.end());
    error = spawner.spawn(pid, "/bin/sh", arguments, environment.data());
  }
  if (error != 0) fail(exit_code_for(error), command.program, error);

  // The command stays with the terminal; the keeper must outlive a signal to that process group.
  if (share_terminal_) setsid();
  return pid;
}

}  // namespace oma
