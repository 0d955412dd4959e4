#include "os/self.h"

namespace oma {

std::string raw_arguments() { return {}; }
std::string raw_environment() { return {}; }

// The C runtime's table, through which Node opens files, holds 8,192. Keepers use handles, which do not count.
size_t spare_descriptors() { return 8192; }

// A Windows process cannot die by a signal, so the sender of a Ctrl-C makes no difference.
void watch_interrupts() {}
bool interrupt_came_from_terminal() { return false; }
void die_by(int /*signal*/) {}

}  // namespace oma
