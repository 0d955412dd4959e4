#pragma once

#include "keeper/protocol.h"
#include "windows/win32.h"

namespace oma {

// Starts the command inside `job`: on the keeper's console, or on a hidden one of its own. Its arguments come quoted,
// because how depends on the program (lib/process/windows/). Throws StartFailure, or std::system_error for oma's own
// faults.
Handle start_leader(const Command& command, const Handle& job, bool share_console);

}  // namespace oma
