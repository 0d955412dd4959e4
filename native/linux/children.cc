#include "linux/children.h"

#include <unistd.h>

#include <cstdlib>

#include "linux/procfs.h"

namespace oma {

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

}  // namespace oma
