// Windows does not reuse a PID while a handle to its process is open, so what is checked through one stays true.
#pragma once

#include <string>

#include "os/process.h"
#include "windows/win32.h"

namespace oma {

// For querying and waiting, and for `more_access`. Empty if the process is gone or out of reach.
Handle open_process(DWORD pid, DWORD more_access = 0);

// Also empty if the PID has changed hands.
Handle open_process(const Identity& identity, DWORD more_access = 0);

// `start` is the creation time.
Identity identify(HANDLE process);

// Zero if the parent is gone. Windows never updates a parent's PID, so it may have gone to a younger process.
int read_parent(const Handle& process, uint64_t start);

Process describe_process(const Handle& process);
std::wstring executable_path(const Handle& process);

// What a shell reports after SIGKILL.
constexpr UINT kKilledExitCode = 137;

}  // namespace oma
