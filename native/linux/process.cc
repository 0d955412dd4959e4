#include "os/process.h"

#include <sys/syscall.h>
#include <sys/utsname.h>

#include <array>
#include <cstdlib>
#include <ctime>
#include <stdexcept>

#include "linux/procfs.h"
#include "posix/descriptor.h"
#include "posix/system.h"

// The same on every architecture that Node runs on; older headers lack them.
#ifndef SYS_pidfd_open
#define SYS_pidfd_open 434
#endif
#ifndef SYS_pidfd_send_signal
#define SYS_pidfd_send_signal 424
#endif

namespace oma {
namespace {

// Positions in /proc/PID/stat, as proc_pid_stat(5) numbers them.
enum StatField : uint8_t { kParent = 4, kSession = 6, kThreads = 20, kStart = 22, kResidentPages = 24 };

bool starts_with(const std::string& text, const char* prefix) { return text.rfind(prefix, 0) == 0; }

}  // namespace

Host this_host() {
  if (read_proc_link("/proc/self") != std::to_string(getpid())) {
    throw std::runtime_error("/proc is missing, or shows another PID namespace; mount one for this namespace");
  }
  utsname system{};
  uname(&system);
  const std::string boot = read_proc_file("/proc/sys/kernel/random/boot_id");
  return {system.nodename, boot.substr(0, boot.find('\n')), read_proc_link("/proc/self/ns/pid")};
}

std::optional<Process> read_process(int pid) {
  const std::string stat = read_proc_file(proc_path(pid, "stat"));
  // The name may hold anything, parentheses too.
  const size_t name_start = stat.find('(');
  const size_t name_end = stat.rfind(')');
  if (name_end == std::string::npos || name_end + 3 >= stat.size()) return std::nullopt;

  std::array<uint64_t, kResidentPages + 1> fields{};
  const char* cursor = stat.c_str() + name_end + 3;
  for (size_t field = kParent; field < fields.size(); field++) {
    char* end = nullptr;
    fields[field] = std::strtoull(cursor, &end, 10);
    cursor = end;
  }

  Process process;
  process.identity = {pid, fields[kStart]};
  process.parent = static_cast<int>(fields[kParent]);
  process.session = static_cast<int>(fields[kSession]);
  process.threads = static_cast<int>(fields[kThreads]);
  // A process whose first thread has ended shows as a zombie while its other threads run.
  const char state = stat[name_end + 2];
  process.alive = (state != 'Z' && state != 'X') || process.threads > 1;
  process.resident_bytes = fields[kResidentPages] * static_cast<uint64_t>(getpagesize());
  process.name = stat.substr(name_start + 1, name_end - name_start - 1);
  return process;
}

std::vector<Process> read_process_table(uint64_t oldest_start) {
  std::vector<Process> table;
  for (const int pid : list_numbered_entries("/proc")) {
    auto process = read_process(pid);
    if (process && process->identity.start >= oldest_start) table.push_back(std::move(*process));
  }
  return table;
}

bool group_exists(int group) { return kill(-group, 0) == 0 || errno != ESRCH; }

std::string read_command_line(int pid) { return join_arguments(read_proc_file(proc_path(pid, "cmdline"))); }

std::string read_environment(int pid) { return read_proc_file(proc_path(pid, "environ")); }

std::string read_executable_name(int pid) {
  const std::string path = read_proc_link(proc_path(pid, "exe"));
  return path.substr(path.rfind('/') + 1);
}

uint64_t read_memory_share(const Process& process) {
  const std::string rollup = read_proc_file(proc_path(process.identity.pid, "smaps_rollup"));
  const std::string label = "\nPss:";
  const size_t line = rollup.find(label);
  if (line == std::string::npos) return process.resident_bytes;
  return std::strtoull(rollup.c_str() + line + label.size(), nullptr, 10) * 1024;
}

Delivery signal_process(const Identity& identity, Signal signal) {
  return send_signals(identity, signal_numbers(signal));
}

Delivery send_signals(const Identity& identity, const std::vector<int>& numbers) {
  if (identity.pid <= 0) return Delivery::kGone;
  // Opened before the check, so it cannot come to mean a later holder of the PID. Kernels before 5.3, and some
  // sandboxes, have no pidfd; there the check comes just before a plain kill.
  const Descriptor handle(static_cast<int>(syscall(SYS_pidfd_open, identity.pid, 0)));
  if (!read_living(identity)) return Delivery::kGone;

  for (const int number : numbers) {
    const long result =
        handle ? syscall(SYS_pidfd_send_signal, handle.get(), number, nullptr, 0) : kill(identity.pid, number);
    if (result != 0) return errno == ESRCH ? Delivery::kGone : Delivery::kDenied;
  }
  return Delivery::kSent;
}

double uptime_ms() {
  timespec now{};
  // Some sandboxes refuse the clock that counts sleep.
  if (clock_gettime(CLOCK_BOOTTIME, &now) != 0) clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<double>(now.tv_sec) * 1e3 + static_cast<double>(now.tv_nsec) / 1e6;
}

std::vector<OpenDescriptor> read_own_descriptors() {
  const std::string pipe_prefix = "pipe:[";
  std::vector<OpenDescriptor> descriptors;
  for (const int fd : list_numbered_entries("/proc/self/fd")) {
    const std::string target = read_proc_link("/proc/self/fd/" + std::to_string(fd));
    if (target.empty()) continue;  // the one that listed the folder
    const bool is_pipe = starts_with(target, pipe_prefix.c_str());
    const uint64_t pipe = is_pipe ? std::strtoull(target.c_str() + pipe_prefix.size(), nullptr, 10) : 0;
    descriptors.push_back({fd, starts_with(target, "anon_inode:"), pipe});
  }
  return descriptors;
}

}  // namespace oma
