// What the shared POSIX code needs from Linux and from macOS.
#pragma once

#include <algorithm>
#include <csignal>
#include <string>
#include <vector>

#include "os/process.h"

namespace oma {

// Nothing sends this one by habit, as X servers send SIGUSR1 to their parent.
constexpr int kEndTreeSignal = SIGVTALRM;

inline std::vector<int> signal_numbers(Signal signal) {
  switch (signal) {
    case Signal::kTerminate:
      return {SIGTERM, SIGCONT};
    case Signal::kEndTree:
      return {kEndTreeSignal, SIGCONT};
    case Signal::kKill:
      return {SIGKILL};
    case Signal::kWake:
      break;
  }
  return {SIGCONT};
}

// As signal_process, by number.
Delivery send_signals(const Identity& identity, const std::vector<int>& numbers);

// From NUL-separated arguments.
inline std::string join_arguments(std::string line) {
  line.erase(line.find_last_not_of('\0') + 1);
  std::replace(line.begin(), line.end(), '\0', ' ');
  return line;
}

// Zombies included.
std::vector<Process> read_process_table(uint64_t oldest_start = 0);

bool group_exists(int group);

// NUL-separated; empty where it is hidden.
std::string read_environment(int pid);

// The file name of the executable; empty where it is hidden.
std::string read_executable_name(int pid);

struct OpenDescriptor {
  int fd = -1;
  bool event_queue = false;  // epoll, eventfd, kqueue and their like: never inherited in practice
  uint64_t pipe = 0;         // the same for both ends of an unnamed pipe; 0 for anything else
};

// In ascending order.
std::vector<OpenDescriptor> read_own_descriptors();

}  // namespace oma
