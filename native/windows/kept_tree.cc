#include "windows/kept_tree.h"

#include <algorithm>
#include <unordered_set>

#include "windows/interrupt.h"
#include "windows/job.h"
#include "windows/process_handle.h"
#include "windows/runaways.h"

namespace oma {

JobTree::JobTree(Handle job, Handle leader, const Command& command)
    : job_(std::move(job)),
      leader_(std::move(leader)),
      trace_{identify(GetCurrentProcess()), identify(leader_.get()), {}, command.marker, command.spare} {
  if (Handle copy = open_process(trace_.leader)) awaited_->push_back(std::move(copy));
}

Progress JobTree::collect() {
  awaited_->erase(std::remove_if(awaited_->begin(), awaited_->end(), is_signalled), awaited_->end());
  const bool leader_runs = leader_ && !is_signalled(leader_);
  if (!leader_runs && awaited_->empty()) await_members();

  const JobAccount account = read_account(job_);
  // The count drops before a dying process has closed its files, so those that are known are waited for as well.
  Progress progress{std::nullopt, !leader_runs && account.active_processes == 0 && awaited_->empty(), account.cpu_ms,
                    account.peak_bytes};
  if (leader_ && !leader_runs) {
    DWORD code = 0;
    GetExitCodeProcess(leader_.get(), &code);
    progress.exit_code = static_cast<int>(code);  // a crash's status is negative, as in %ERRORLEVEL%
    leader_.reset();
  }
  return progress;
}

void JobTree::await_members() {
  std::unordered_set<DWORD> pids;
  for (const Handle& process : *awaited_) pids.insert(GetProcessId(process.get()));
  for (Handle& member : with_runaways(open_members(job_), trace_)) {
    if (pids.count(GetProcessId(member.get())) == 0) awaited_->push_back(std::move(member));
  }
}

void JobTree::terminate() {
  // Often only a console's host is left, which is about to go by itself.
  if (!list_tree(trace_).empty()) messenger_ = start_messenger(trace_);
}

void JobTree::kill() {
  messenger_.reset();
  await_members();
  const std::vector<Member> members = trace_.spare.empty() ? std::vector<Member>() : list_tree(trace_);
  if (std::none_of(members.begin(), members.end(), [](const Member& member) { return member.spared; })) {
    TerminateJobObject(job_.get(), kKilledExitCode);
    // The runaways among these are out of the job's reach.
    for (const Handle& process : *awaited_) signal_process(identify(process.get()), Signal::kKill);
    return;
  }
  // No process can leave a job, so with one to spare the rest go one by one.
  for (const Member& member : members) {
    if (!member.spared) signal_process(member.process.identity, Signal::kKill);
  }
}

bool JobTree::only_spared_left() {
  if (trace_.spare.empty() || leader_) return false;
  const std::vector<Member> left = list_tree(trace_);
  if (left.empty() || !std::all_of(left.begin(), left.end(), [](const Member& member) { return member.spared; })) {
    return false;
  }
  let_go(left);
  return true;
}

// Each gets a handle to the job, which keeps its name alive, so that oma can still list and report them.
void JobTree::let_go(const std::vector<Member>& spared) {
  set_kill_on_close(job_, false);
  for (const Member& member : spared) {
    const Handle process = open_process(member.process.identity, PROCESS_DUP_HANDLE);
    HANDLE theirs = nullptr;
    if (process) DuplicateHandle(GetCurrentProcess(), job_.get(), process.get(), &theirs, JOB_OBJECT_QUERY, FALSE, 0);
  }
}

}  // namespace oma
