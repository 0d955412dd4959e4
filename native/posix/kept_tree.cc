#include "posix/kept_tree.h"

#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <system_error>
#include <unordered_set>

#include "posix/system.h"

namespace oma {
namespace {

// Bounded, so that a fork storm cannot keep the keeper from its other duties.
constexpr int kReapsPerRound = 4096;

#ifdef __APPLE__
constexpr uint64_t kMaxRssUnit = 1;
#else
constexpr uint64_t kMaxRssUnit = 1024;
#endif

double milliseconds(const timeval& time) {
  return static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_usec) / 1e3;
}

// Never throws, because the command is running by now and must be kept whatever happens.
Identity identify(int pid) {
  try {
    const auto process = read_process(pid);
    return process ? process->identity : Identity{pid, 0};
  } catch (const std::system_error&) {
    return {pid, 0};
  }
}

bool has_child_to_reap() {
  siginfo_t child{};
  return waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) == 0 && child.si_pid != 0;
}

}  // namespace

PosixTree::PosixTree(int leader, const Command& command)
    : trace_{identify(getpid()), identify(leader), {}, command.marker, command.spare} {}

Progress PosixTree::reap() {
  Progress progress = totals_;
  for (int round = 0; round < kReapsPerRound; round++) {
    int status = 0;
    rusage usage{};
    const pid_t pid = wait4(-1, &status, WNOHANG, &usage);
    if (pid <= 0) {
      progress.empty = pid < 0 && errno == ECHILD;
      break;
    }
    progress.cpu_ms += milliseconds(usage.ru_utime) + milliseconds(usage.ru_stime);
    progress.peak_bytes = std::max(progress.peak_bytes, static_cast<uint64_t>(usage.ru_maxrss) * kMaxRssUnit);
    if (pid == trace_.leader.pid && !leader_exited_) {
      leader_exited_ = true;
      progress.signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0;
      progress.exit_code = progress.signal == 0 ? WEXITSTATUS(status) : 128 + progress.signal;
    }
  }
  totals_ = {std::nullopt, false, progress.cpu_ms, progress.peak_bytes};
  return progress;
}

// A nested keeper passes the request on, unless its own oma has already made it.
void PosixTree::ask_to_end(const Member& member) {
  if (member.spared || member.nested || !asked_.insert(member.process.identity).second) return;
  signal_process(member.process.identity, member.keeper ? Signal::kEndTree : Signal::kTerminate);
}

void PosixTree::terminate() {
  for (const Member& member : members()) ask_to_end(member);
}

// Not those with a parent in the tree: they are likely the clean-up that its TERM handler runs.
void PosixTree::terminate_new_orphans() {
  std::unordered_set<int> parents;
  for (const Member& member : members()) {
    parents.insert(member.process.identity.pid);
    if (parents.count(member.process.parent) == 0) ask_to_end(member);
  }
}

void PosixTree::kill() {
  for (const Member& member : members()) {
    if (!member.spared) signal_process(member.process.identity, Signal::kKill);
  }
}

// A nested oma gets the signal, and decides for its own trees.
bool PosixTree::send(TreeSignal signal) {
  if (signal.leader_only) {
    // No check of its identity is needed: the leader keeps its PID until the keeper has reaped it.
    if (!leader_exited_) ::kill(trace_.leader.pid, signal.number);
    return true;
  }
  for (const Member& member : members()) {
    if (member.spared || member.keeper || member.nested) continue;
    send_signals(member.process.identity, {signal.number, SIGCONT});
  }
  return true;
}

bool PosixTree::only_spared_left() {
  if (trace_.spare.empty() || !leader_exited_) return false;
  const std::vector<Member> left = members();
  const auto is_spared = [](const Member& member) { return member.spared; };
  // The walk misses the orphans of a process that exits during it. With no unspared parent, that one is our zombie.
  return !left.empty() && std::all_of(left.begin(), left.end(), is_spared) && !has_child_to_reap();
}

}  // namespace oma
