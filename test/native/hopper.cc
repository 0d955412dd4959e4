// Ignores TERM and moves to a new PID faster than /proc can be read, for as long as `ready` exists. It holds a lock on
// that file, which is the only sure sign that it lives. With an argument it also starts a session at each move.
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

int main(int argc, char** /*argv*/) {
  const int file = open("locked", O_CREAT | O_WRONLY, 0644);
  if (std::signal(SIGTERM, SIG_IGN) == SIG_ERR || flock(file, LOCK_EX) != 0 || std::rename("locked", "ready") != 0) {
    return 1;
  }
  while (access("ready", F_OK) == 0 && fork() == 0) {
    if (argc > 1) setsid();
  }
  _exit(0);
}
