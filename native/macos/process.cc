#include "os/process.h"

#include <dlfcn.h>
#include <mach/message.h>
#include <sys/proc.h>
#include <sys/sysctl.h>
#include <uuid/uuid.h>

#include <algorithm>
#include <cstring>
#include <ctime>
#include <iterator>

#include "macos/proc_info.h"
#include "posix/system.h"

namespace oma {
namespace {

// PROC_PIDUNIQIDENTIFIERINFO, which xnu has and the SDK leaves out. Anyone may read it, of any process. An id counts
// up from boot, is never given out twice, and is kept across exec.
constexpr int kUniqueIdsFlavor = 17;
struct UniqueIds {
  uint8_t executable_uuid[16];
  uint64_t own;
  uint64_t creator;  // kept when that process dies, until this one calls exec
  int32_t version;   // changes on exec
  int32_t creator_version;  // kept for good, but zero before xnu-11417
  uint64_t unused[2];
};
static_assert(sizeof(UniqueIds) == 56);

// PROC_PIDCOALITIONINFO, which is just as private, and as open to anyone.
constexpr int kCoalitionsFlavor = 20;
struct Coalitions {
  uint64_t resource;
  uint64_t unused[4];
};
static_assert(sizeof(Coalitions) == 40);

constexpr int kLaunchd = 1;

constexpr uint64_t kZombiesToo = 1;

std::optional<UniqueIds> read_unique_ids(int pid) {
  return read_pid_info<UniqueIds>(pid, kUniqueIdsFlavor, kZombiesToo);
}

bool was_started_by_launchd(const UniqueIds& ids) {
  static const int32_t launchd_version = read_unique_ids(kLaunchd).value_or(UniqueIds{}).version;
  return ids.creator_version != 0 && ids.creator_version == launchd_version;
}

// The short form, because the long one is refused for another user's process, such as sudo.
std::optional<Process> describe(int pid, const UniqueIds& ids) {
  const auto status = read_pid_info<proc_bsdshortinfo>(pid, PROC_PIDT_SHORTBSDINFO, kZombiesToo);
  const auto task = read_pid_info<proc_taskinfo>(pid, PROC_PIDTASKINFO).value_or(proc_taskinfo{});
  const auto coalitions = read_pid_info<Coalitions>(pid, kCoalitionsFlavor).value_or(Coalitions{});
  const int session = getsid(pid);
  const auto still = read_unique_ids(pid);  // or the answers above may be about a later holder of the PID
  if (!status || !still || still->own != ids.own) return std::nullopt;

  Process process;
  process.identity = {pid, ids.own};
  process.parent = static_cast<int>(status->pbsi_ppid);
  process.creator = ids.creator;
  process.session = session;
  process.coalition = coalitions.resource;
  process.started_by_launchd = was_started_by_launchd(ids);
  process.threads = std::max(task.pti_threadnum, 1);
  process.alive = status->pbsi_status != SZOMB;
  process.resident_bytes = task.pti_resident_size;
  process.name.assign(status->pbsi_comm, strnlen(status->pbsi_comm, sizeof status->pbsi_comm));
  return process;
}

// Empty in a sandbox that hides it, as Codex's does.
std::string read_boot_uuid() {
  uuid_string_t uuid{};
  size_t size = sizeof uuid;
  return sysctlbyname("kern.bootsessionuuid", uuid, &size, nullptr, 0) == 0 ? uuid : "";
}

// Names the boot too, and Codex's sandbox shows it. Unlike kern.boottime, it does not move when the clock is set.
std::string read_launchd_start() {
  int name[] = {CTL_KERN, KERN_PROC, KERN_PROC_PID, kLaunchd};
  kinfo_proc launchd{};
  size_t size = sizeof launchd;
  if (sysctl(name, std::size(name), &launchd, &size, nullptr, 0) != 0 || size != sizeof launchd) return "";
  const timeval start = launchd.kp_proc.p_starttime;
  return std::to_string(start.tv_sec) + '.' + std::to_string(start.tv_usec);
}

// The kernel compares the PID's version, so this cannot reach a later holder. False where macOS is too old for the
// call, and when the process has called exec since its version was read.
bool signal_through_token(const Identity& identity, int number) {
  using Call = int (*)(audit_token_t*, int);
  static const auto call = reinterpret_cast<Call>(dlsym(RTLD_DEFAULT, "proc_signal_with_audittoken"));
  constexpr size_t kPidField = 5;
  constexpr size_t kVersionField = 7;
  const auto ids = call != nullptr ? read_unique_ids(identity.pid) : std::nullopt;
  if (!ids || ids->own != identity.start) return false;
  audit_token_t token{};
  token.val[kPidField] = static_cast<unsigned>(identity.pid);
  token.val[kVersionField] = static_cast<unsigned>(ids->version);
  return call(&token, number) == 0;
}

}  // namespace

// Named by its hardware, because a Mac's host name changes with the network that it is on. lib/process/boot.ts reads
// the boot's two names.
Host this_host() {
  const std::string boot = read_boot_uuid() + '/' + read_launchd_start();
  if (boot == "/") {
    // Ids repeat from boot to boot, so a process that cannot tell its boot counts as a host of its own.
    const std::string alone = "sandbox-" + std::to_string(getpid()) + '-' + std::to_string(uptime_ms());
    return {alone, alone, ""};
  }
  uuid_t hardware{};
  const timespec patience{1, 0};
  if (gethostuuid(hardware, &patience) != 0) return {boot, boot, ""};
  uuid_string_t name{};
  uuid_unparse(hardware, name);
  return {name, boot, ""};
}

std::optional<Process> read_process(int pid) {
  const auto ids = pid > 0 ? read_unique_ids(pid) : std::nullopt;
  return ids ? describe(pid, *ids) : std::nullopt;
}

std::vector<Process> read_process_table(uint64_t oldest_start) {
  std::vector<Process> table;
  for (const int pid : list_pids(PROC_ALL_PIDS)) {
    const auto ids = pid > 0 ? read_unique_ids(pid) : std::nullopt;
    if (!ids || ids->own < oldest_start) continue;
    if (auto process = describe(pid, *ids)) table.push_back(std::move(*process));
  }
  return table;
}

// Not kill(-group, 0), which answers EPERM for a group of zombies, as it does for another user's.
bool group_exists(int group) {
  const std::vector<int> pids = list_pids(PROC_PGRP_ONLY, static_cast<uint32_t>(group));
  return std::any_of(pids.begin(), pids.end(), [](int pid) { return read_process(pid).value_or(Process{}).alive; });
}

std::string read_executable_name(int pid) {
  char buffer[PROC_PIDPATHINFO_MAXSIZE];
  const std::string path = proc_pidpath(pid, buffer, sizeof buffer) > 0 ? buffer : "";
  return path.substr(path.rfind('/') + 1);
}

// The footprint is what Activity Monitor shows; it charges a shared page to one process only.
uint64_t read_memory_share(const Process& process) {
  rusage_info_v0 usage{};
  const int result = proc_pid_rusage(process.identity.pid, RUSAGE_INFO_V0, reinterpret_cast<rusage_info_t*>(&usage));
  return result == 0 ? usage.ri_phys_footprint : process.resident_bytes;
}

Delivery signal_process(const Identity& identity, Signal signal) {
  return send_signals(identity, signal_numbers(signal));
}

// Without a token, the check comes just before a plain kill. PIDs are given out in turn: to reach a stranger, the
// system would have to go through all of them between the two.
Delivery send_signals(const Identity& identity, const std::vector<int>& numbers) {
  if (!read_living(identity)) return Delivery::kGone;
  for (const int number : numbers) {
    if (signal_through_token(identity, number) || !read_living(identity)) continue;
    // Whatever the error says, what has died meanwhile is no survivor.
    if (kill(identity.pid, number) != 0) return read_living(identity) ? Delivery::kDenied : Delivery::kGone;
  }
  return Delivery::kSent;
}

// mach_continuous_time in nanoseconds, the clock of the keeper's timer. CLOCK_UPTIME_RAW stands still during sleep.
double uptime_ms() { return static_cast<double>(clock_gettime_nsec_np(CLOCK_MONOTONIC_RAW)) / 1e6; }

}  // namespace oma
