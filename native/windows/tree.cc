#include "os/tree.h"

#include <algorithm>
#include <map>
#include <unordered_map>

#include "windows/job.h"
#include "windows/named_objects.h"
#include "windows/process_handle.h"
#include "windows/runaways.h"

namespace oma {
namespace {

// Windows starts one in the job for each console, and ends it with the console's last user.
bool is_console_host(const Handle& process) {
  static const std::wstring host = system_folder() + L"\\conhost.exe";
  return compare_ignoring_case(executable_path(process), host) == 0;
}

bool runs(const Process& process, const std::string& executable) {
  const std::wstring name = to_utf16(process.name);
  return compare_ignoring_case(name, to_utf16(executable)) == 0 ||
         compare_ignoring_case(name, to_utf16(executable + ".exe")) == 0;
}

bool runs_spared_executable(const Process& process, const Trace& trace) {
  const auto is_its_name = [&](const std::string& name) { return runs(process, name); };
  return !(process.identity == trace.leader) && std::any_of(trace.spare.begin(), trace.spare.end(), is_its_name);
}

std::vector<Handle> open_traced(const Trace& trace) {
  const Handle job = open_tree_job(trace.marker);
  std::vector<Handle> processes = job ? open_members(job) : std::vector<Handle>();
  // The job's name goes with a killed keeper, a moment before its members do.
  processes.push_back(open_process(trace.leader));
  for (const Identity& identity : trace.known) processes.push_back(open_process(identity));
  return with_runaways(std::move(processes), trace);
}

}  // namespace

std::vector<Member> list_tree(const Trace& trace, uint64_t /*scan_id*/) {
  std::map<int, Process> by_pid;
  for (const Handle& handle : open_traced(trace)) {
    if (is_console_host(handle)) continue;
    const Process process = describe_process(handle);
    if (process.alive) by_pid.emplace(process.identity.pid, process);
  }

  std::vector<Member> members;
  const auto add = [&](const Process& process, const Member& parent) {
    members.push_back({process, parent.spared || runs_spared_executable(process, trace), runs(process, "oma-keeper"),
                       parent.nested || parent.keeper});
  };
  std::unordered_map<int, std::vector<Process>> children;
  for (const auto& [pid, process] : by_pid) {
    if (by_pid.count(process.parent) == 0) {
      add(process, Member{});
    } else {
      children[process.parent].push_back(process);
    }
  }
  for (size_t next = 0; next < members.size(); next++) {  // NOLINT(modernize-loop-convert): `add` extends it
    const Member parent = members[next];  // NOLINT(performance-unnecessary-copy-initialization): and may move it
    for (const Process& child : children[parent.process.identity.pid]) add(child, parent);
  }
  return members;
}

// There are none: a job dies with its keeper.
bool adopt_orphans() { return false; }

}  // namespace oma
