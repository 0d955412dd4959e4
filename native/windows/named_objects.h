// The two objects by which another process reaches a tree: its job, and the event that tells its keeper to end it.
// A name lasts as long as a handle to its object does. What cannot be opened comes back empty.
#pragma once

#include <string>

#include "os/process.h"
#include "windows/win32.h"

namespace oma {

Handle create_tree_job(const std::string& marker);
Handle open_tree_job(const std::string& marker);

Handle create_end_event(const Identity& keeper);
Handle open_end_event(const Identity& keeper);

}  // namespace oma
