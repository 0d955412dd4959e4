#include "os/tree.h"

#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>

#include "linux/children.h"
#include "posix/lineage.h"
#include "posix/system.h"

namespace oma {
namespace {

// Costs as much as the tree is large, where a table costs as much as the machine is busy.
ChildrenOf children_from_kernel(int keeper) {
  return [keeper](const Process& parent) {
    std::vector<Process> children;
    for (const int pid : read_child_pids(parent)) {
      auto child = read_process(pid);
      // The PID may have changed hands since it was listed.
      if (child && (child->parent == parent.identity.pid || child->parent == keeper)) children.push_back(*child);
    }
    // And so may the parent's.
    const auto still = children.empty() ? std::nullopt : read_process(parent.identity.pid);
    if (still && still->identity.start != parent.identity.start) children.clear();
    return children;
  };
}

}  // namespace

std::vector<Member> list_tree(const Trace& trace, uint64_t scan_id) {
  const auto keeper = read_living(trace.keeper);
  if (!keeper) return search_table(shared_scan(scan_id), trace);
  const ChildrenOf children_of =
      kernel_lists_children() ? children_from_kernel(trace.keeper.pid) : children_in(shared_scan(scan_id));
  const std::vector<Member> members = with_descendants(children_of(*keeper), children_of, trace);
  // A keeper that ended during the walk has lost its children to another heir.
  return read_living(trace.keeper) ? members : search_table(take_scan(), trace);
}

bool adopt_orphans() {
  // A child that came along through `exec oma` is a stranger, and its orphans would look like ours.
  siginfo_t ignored{};
  const bool childless = waitid(P_ALL, 0, &ignored, WEXITED | WNOHANG | WNOWAIT) != 0 && errno == ECHILD;
  // PID 1 is heir to everybody's orphans.
  return childless && getpid() != 1 && prctl(PR_SET_CHILD_SUBREAPER, 1) == 0;
}

}  // namespace oma
