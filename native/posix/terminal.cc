#include "os/terminal.h"

#include <fcntl.h>
#include <pthread.h>
#include <termios.h>

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "posix/descriptor.h"
#include "posix/system.h"

namespace oma {
namespace {

// Undoes what a full-screen program switches on, and changes nothing on a terminal that is in order.
constexpr std::string_view kLeaveFullScreen =
    "\x1b[?2026l"                                   // held-back drawing
    "\x1b[?1049h\x1b[r\x1b[?1049l"                  // margins and the second screen; entering it saves the cursor
    "\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l"  // the mouse
    "\x1b[?1004l\x1b[?2004l\x1b[?1l\x1b>"           // focus, pasting, arrow keys and the keypad
    "\x1b[0m\x1b[?7h\x1b[?25h";                     // colours, wrapping and the cursor

std::optional<termios> saved_modes;

int open_terminal() { return open("/dev/tty", O_RDWR | O_CLOEXEC | O_NONBLOCK); }

// On its way out Node 20 restores the modes of each stdio that was a terminal, and aborts if that has hung up.
void close_hung_up_stdio() {
  for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    termios modes{};
    if (tcgetattr(fd, &modes) != 0 && errno == EIO) close(fd);
  }
}

}  // namespace

TerminalUse terminal_use() {
  if (!Descriptor(open_terminal())) return TerminalUse::kNone;
  const bool in_use = isatty(STDIN_FILENO) != 0 || isatty(STDOUT_FILENO) != 0 || isatty(STDERR_FILENO) != 0;
  if (in_use) static_cast<void>(std::atexit(close_hung_up_stdio));  // runs before Node's, which is older
  return in_use ? TerminalUse::kInUse : TerminalUse::kUnused;
}

void save_terminal() {
  const Descriptor terminal(open_terminal());
  termios modes{};
  const bool ours = terminal && tcgetpgrp(terminal.get()) == getpgrp() && tcgetattr(terminal.get(), &modes) == 0;
  saved_modes = ours ? std::optional(modes) : std::nullopt;
}

void restore_terminal() {
  const Descriptor terminal(open_terminal());
  if (!terminal || !saved_modes) return;

  // After Ctrl-Z and `bg` the foreground belongs to the user's shell, and stays there.
  const pid_t foreground = tcgetpgrp(terminal.get());
  if (foreground != getpgrp() && group_exists(foreground)) return;

  sigset_t background_write;
  sigset_t previous;
  sigemptyset(&background_write);
  sigaddset(&background_write, SIGTTOU);
  pthread_sigmask(SIG_BLOCK, &background_write, &previous);
  tcsetpgrp(terminal.get(), getpgrp());
  tcsetattr(terminal.get(), TCSANOW, &*saved_modes);
  // With stdout elsewhere, the screen may be a pager's.
  const char* kind = std::getenv("TERM");
  if (isatty(STDOUT_FILENO) != 0 && (kind == nullptr || std::string_view(kind) != "dumb")) {
    write_all(terminal.get(), kLeaveFullScreen);
  }
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
}

// Node marks inherited descriptors close-on-exec, like its own, so they are told apart by kind. The first that Node
// opens is an event queue; after that come only more of those, and pipes of which it holds both ends.
std::vector<int> inherited_descriptors() {
  const std::vector<OpenDescriptor> all = read_own_descriptors();
  std::vector<int> inherited;
  bool past_first_queue = false;
  for (const OpenDescriptor& entry : all) {
    past_first_queue = past_first_queue || entry.event_queue;
    if (entry.fd <= STDERR_FILENO || entry.event_queue) continue;
    const auto is_other_end = [&](const OpenDescriptor& other) {
      return other.pipe == entry.pipe &&
             (fcntl(other.fd, F_GETFL) & O_ACCMODE) != (fcntl(entry.fd, F_GETFL) & O_ACCMODE);
    };
    const bool nodes_pipe = past_first_queue && entry.pipe != 0 && std::any_of(all.begin(), all.end(), is_other_end);
    if (!nodes_pipe) inherited.push_back(entry.fd);
  }
  return inherited;
}

}  // namespace oma
