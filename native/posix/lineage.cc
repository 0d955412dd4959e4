#include "posix/lineage.h"

#include <algorithm>
#include <set>
#include <string_view>
#include <unordered_set>

#include "posix/system.h"

namespace oma {
namespace {

constexpr std::string_view kKeeperName = "oma-keeper";

bool runs_spared_executable(const Process& process, const Trace& trace) {
  if (trace.spare.empty() || process.identity == trace.leader) return false;
  // Both names count: tmux renames its server, and a script's executable is its interpreter.
  const std::string executable = read_executable_name(process.identity.pid);
  return std::any_of(trace.spare.begin(), trace.spare.end(),
                     [&](const std::string& name) { return name == process.name || name == executable; });
}

// On macOS, `open` has launchd start an app with the caller's environment, marker and all. That app is the user's, and
// it and its helpers are in a coalition of their own, which no fork or exec can leave or join.
std::set<uint64_t> find_opened_apps(const Scan& scan, const Trace& trace, const std::set<Identity>& known) {
  const std::vector<Process>& table = scan.table();
  const auto witness = std::find_if(table.begin(), table.end(), [&](const Process& process) {
    return process.coalition != 0 && (process.identity == trace.keeper || known.count(process.identity) != 0);
  });
  std::set<uint64_t> coalitions;
  for (const Process& process : table) {
    if (process.coalition == 0) continue;
    const bool is_foreign = witness != table.end()
                                ? process.coalition != witness->coalition
                                : process.started_by_launchd && scan.carries_marker(process.identity.pid, trace.marker);
    if (is_foreign) coalitions.insert(process.coalition);
  }
  return coalitions;
}

std::vector<Process> find_traced(const Scan& scan, const Trace& trace) {
  const std::vector<Process>& table = scan.table();
  std::set<Identity> known(trace.known.begin(), trace.known.end());
  known.insert(trace.leader);
  const bool keeper_exists =
      std::any_of(table.begin(), table.end(), [&](const Process& entry) { return entry.identity == trace.keeper; });
  const std::set<uint64_t> opened_apps = find_opened_apps(scan, trace, known);

  std::vector<Process> traced;
  std::vector<Process> rest_of_session;
  for (const Process& process : table) {
    if (process.identity.start < trace.keeper.start || process.identity == trace.keeper) continue;
    if (known.count(process.identity) != 0 || (keeper_exists && process.parent == trace.keeper.pid) ||
        (opened_apps.count(process.coalition) == 0 && scan.carries_marker(process.identity.pid, trace.marker))) {
      traced.push_back(process);
    } else if (trace.leader.pid != 0 && process.session == trace.leader.pid) {
      rest_of_session.push_back(process);
    }
  }
  // A session's number is free again once it is empty, so only a traced member shows that it is still the leader's.
  if (std::any_of(traced.begin(), traced.end(), [&](const Process& one) { return one.session == trace.leader.pid; })) {
    traced.insert(traced.end(), rest_of_session.begin(), rest_of_session.end());
  }
  return traced;
}

}  // namespace

std::vector<Member> with_descendants(const std::vector<Process>& roots, const ChildrenOf& children_of,
                                     const Trace& trace) {
  std::vector<Member> members;
  std::unordered_set<int> seen;
  const auto add = [&](const Process& process, const Member& parent) {
    if (!process.alive || !seen.insert(process.identity.pid).second) return;
    members.push_back({process, parent.spared || runs_spared_executable(process, trace), process.name == kKeeperName,
                       parent.nested || parent.keeper});
  };
  for (const Process& root : roots) add(root, Member{});
  for (size_t next = 0; next < members.size(); next++) {  // NOLINT(modernize-loop-convert): `add` extends it
    const Member parent = members[next];  // NOLINT(performance-unnecessary-copy-initialization): and may move it
    for (const Process& child : children_of(parent.process)) add(child, parent);
  }
  return members;
}

ChildrenOf children_in(const Scan& scan) {
  return [&scan](const Process& parent) { return scan.children_of(parent); };
}

std::vector<Member> search_table(const Scan& scan, const Trace& trace) {
  const ChildrenOf children_of = children_in(scan);
  std::unordered_set<int> pids;
  const std::vector<Member> all = with_descendants(find_traced(scan, trace), children_of, Trace{});
  for (const Member& member : all) pids.insert(member.process.identity.pid);

  // Walk again from the topmost only, so that `spared` and `nested` are handed down.
  std::vector<Process> topmost;
  for (const Member& member : all) {
    if (pids.count(member.process.parent) == 0) topmost.push_back(member.process);
  }
  return with_descendants(topmost, children_of, trace);
}

}  // namespace oma
