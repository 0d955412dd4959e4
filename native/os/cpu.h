#pragma once

namespace oma {

// The CPU time of a process, with that of the children it has waited for where the system adds those. 0 if it is gone.
double read_cpu_ms(int pid);

}  // namespace oma
