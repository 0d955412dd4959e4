#pragma once

#include <vector>

#include "os/process.h"

namespace oma {

// Whether the kernel lists each thread's children (CONFIG_PROC_CHILDREN).
bool kernel_lists_children();

// Zombies included. Empty unless kernel_lists_children().
std::vector<int> read_child_pids(const Process& parent);

// A process that keeps forking and exiting outruns a walk, but not a signal to its group. No identity check is needed:
// an unreaped child holds on to its PID and its group, and any session but oma's was made inside the tree.
// Neither the `spared` nor their groups are signalled.
void kill_children_and_their_groups(const std::vector<int>& children, const std::vector<int>& spared, int omas_session);

// For oma as the heir of a killed keeper's tree: its orphans are all its children but `own`, and but those in its
// own session, whose group is oma's too.
void kill_orphans(const std::vector<int>& own, const std::vector<int>& spared);
// Returns how many had ended.
int reap_orphans(const std::vector<int>& own);

}  // namespace oma
