#pragma once

#include <vector>

#include "os/process.h"

namespace oma {

// Whether the kernel lists each thread's children (CONFIG_PROC_CHILDREN).
bool kernel_lists_children();

// Zombies included. Empty unless kernel_lists_children().
std::vector<int> read_child_pids(const Process& parent);

}  // namespace oma
