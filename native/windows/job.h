// Job Objects. Whatever a member starts is a member too, however it detaches itself; but see runaways.h.
#pragma once

#include <cstdint>
#include <vector>

#include "windows/win32.h"

namespace oma {

// With it, Windows kills the members when the last handle closes. No job of ours ever allows breakaway.
void set_kill_on_close(const Handle& job, bool kill);

// Those of nested jobs too, in no order.
std::vector<Handle> open_members(const Handle& job);

struct JobAccount {
  DWORD active_processes = 0;
  double cpu_ms = 0;
  uint64_t peak_bytes = 0;  // the most that one member had committed
};

JobAccount read_account(const Handle& job);

}  // namespace oma
