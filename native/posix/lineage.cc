#include "posix/lineage.h"

#include <algorithm>
#include <set>
#include <string_view>
#include <unordered_map>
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

bool carries_marker(int pid, const std::string& marker) {
  if (marker.empty()) return false;
  const std::string environment = '\0' + read_environment(pid);
  const size_t entry = environment.find('\0' + std::string("OMA_EXECUTION_OWNER="));
  return entry != std::string::npos &&
         std::string_view(environment.c_str() + entry + 1).find(marker) != std::string_view::npos;
}

std::vector<Process> find_traced(const std::vector<Process>& table, const Trace& trace) {
  std::set<Identity> known(trace.known.begin(), trace.known.end());
  known.insert(trace.leader);
  const bool keeper_exists =
      std::any_of(table.begin(), table.end(), [&](const Process& entry) { return entry.identity == trace.keeper; });

  std::vector<Process> traced;
  std::vector<Process> rest_of_session;
  for (const Process& process : table) {
    if (process.identity.start < trace.keeper.start || process.identity == trace.keeper) continue;
    if (known.count(process.identity) != 0 || (keeper_exists && process.parent == trace.keeper.pid) ||
        carries_marker(process.identity.pid, trace.marker)) {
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

ChildrenOf children_in(const std::vector<Process>& table) {
  std::unordered_map<int, std::vector<Process>> by_parent;
  for (const Process& process : table) by_parent[process.parent].push_back(process);
  return [by_parent = std::move(by_parent)](const Process& parent) {
    const auto found = by_parent.find(parent.identity.pid);
    std::vector<Process> children = found == by_parent.end() ? std::vector<Process>() : found->second;
    // The table is no snapshot: a "child" older than its parent belonged to an earlier holder of that PID.
    const auto is_older = [&](const Process& child) { return child.identity.start < parent.identity.start; };
    children.erase(std::remove_if(children.begin(), children.end(), is_older), children.end());
    return children;
  };
}

std::vector<Member> search_table(const std::vector<Process>& table, const Trace& trace) {
  const ChildrenOf children_of = children_in(table);
  std::unordered_set<int> pids;
  const std::vector<Member> all = with_descendants(find_traced(table, trace), children_of, Trace{});
  for (const Member& member : all) pids.insert(member.process.identity.pid);

  // Walk again from the topmost only, so that `spared` and `nested` are handed down.
  std::vector<Process> topmost;
  for (const Member& member : all) {
    if (pids.count(member.process.parent) == 0) topmost.push_back(member.process);
  }
  return with_descendants(topmost, children_of, trace);
}

}  // namespace oma
