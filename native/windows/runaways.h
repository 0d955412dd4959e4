// Windows creates the children of a Store (MSIX) program outside that program's jobs, whatever the jobs allow.
#pragma once

#include <vector>

#include "os/tree.h"
#include "windows/win32.h"

namespace oma {

// The living `members` of a tree, and the processes outside its job that belong to it: orphans that carry its
// marker, and the descendants of both. Best effort: an orphan that has dropped the marker is not found.
std::vector<Handle> with_runaways(std::vector<Handle> members, const Trace& trace);

}  // namespace oma
