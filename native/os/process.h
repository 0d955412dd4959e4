// What each OS must tell about, and do to, a single process.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace oma {

// A PID is reused; together with `start` it is not, within one Host.
struct Identity {
  int pid = 0;
  uint64_t start = 0;

  bool operator==(const Identity& other) const { return pid == other.pid && start == other.start; }
  bool operator<(const Identity& other) const { return pid != other.pid ? pid < other.pid : start < other.start; }
};

struct Process {
  Identity identity;
  int parent = 0;
  uint64_t creator = 0;  // the `start` of the process that started it, where that alone names one; else 0
  int session = 0;
  uint64_t coalition = 0;  // on macOS, shared by all that descends from one app or launchd job; else 0
  bool started_by_launchd = false;  // as opposed to adopted by it; false where macOS does not tell
  int threads = 1;
  bool alive = false;  // false for a zombie
  uint64_t resident_bytes = 0;
  std::string name;
};

// Where identities are valid.
struct Host {
  std::string name;
  std::string boot;
  std::string pid_namespace;
};

enum class Signal : uint8_t {
  kTerminate,  // the polite request; also wakes a stopped process, so that it can act on it
  kKill,
  kWake,
  kEndTree,  // asks a keeper to end its tree, and then to exit
};

enum class Delivery : uint8_t { kSent, kGone, kDenied };

Host this_host();
std::optional<Process> read_process(int pid);
std::string read_command_line(int pid);

// Nothing for a zombie, or for another holder of the PID.
inline std::optional<Process> read_living(const Identity& identity) {
  auto process = read_process(identity.pid);
  return process && process->alive && process->identity == identity ? process : std::nullopt;
}

// Memory with shared pages split among their users. Slow; falls back to the resident size.
uint64_t read_memory_share(const Process& process);

// Never reaches another process that holds the same PID.
Delivery signal_process(const Identity& identity, Signal signal);

// A clock that every process shares, that nobody can set, and that counts sleep.
double uptime_ms();

}  // namespace oma
