#include "linux/children.h"

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <unordered_set>

#include "linux/procfs.h"

namespace oma {
namespace {

std::vector<int> read_orphan_pids(const std::vector<int>& own) {
  const auto self = read_process(getpid());
  std::vector<int> pids = self ? read_child_pids(*self) : std::vector<int>();
  const auto is_omas_own = [&, session = getsid(0)](int pid) {
    return getsid(pid) == session || std::find(own.begin(), own.end(), pid) != own.end();
  };
  pids.erase(std::remove_if(pids.begin(), pids.end(), is_omas_own), pids.end());
  return pids;
}

}  // namespace

bool kernel_lists_children() {
  static const bool listed = access("/proc/thread-self/children", R_OK) == 0;
  return listed;
}

std::vector<int> read_child_pids(const Process& parent) {
  const int pid = parent.identity.pid;
  std::vector<int> children;
  for (const int thread : parent.threads > 1 ? list_numbered_entries(proc_path(pid, "task")) : std::vector{pid}) {
    const std::string list = read_proc_file(proc_path(pid, "task/" + std::to_string(thread) + "/children"));
    char* end = nullptr;
    for (const char* cursor = list.c_str();; cursor = end) {
      const long child = std::strtol(cursor, &end, 10);
      if (end == cursor) break;
      children.push_back(static_cast<int>(child));
    }
  }
  return children;
}

void kill_children_and_their_groups(const std::vector<int>& children, const std::vector<int>& spared,
                                    int omas_session) {
  std::unordered_set<pid_t> groups_to_skip;
  for (const int pid : spared) groups_to_skip.insert(getpgid(pid));
  for (const int child : children) {
    if (std::find(spared.begin(), spared.end(), child) != spared.end()) continue;
    kill(child, SIGKILL);
    const pid_t session = getsid(child);
    const pid_t group = getpgid(child);
    if (session > 0 && session != omas_session && group > 1 && groups_to_skip.insert(group).second) {
      kill(-group, SIGKILL);
    }
  }
}

void kill_orphans(const std::vector<int>& own, const std::vector<int>& spared) {
  kill_children_and_their_groups(read_orphan_pids(own), spared, getsid(0));
}

int reap_orphans(const std::vector<int>& own) {
  const std::vector<int> pids = read_orphan_pids(own);
  const auto reap = [](int pid) { return waitpid(pid, nullptr, WNOHANG) == pid; };
  return static_cast<int>(std::count_if(pids.begin(), pids.end(), reap));
}

}  // namespace oma
