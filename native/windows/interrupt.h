// The polite stop. Windows has no signal for one process, only events for all that are on a console, and a sender must
// be on that console too. There it can be hit by its own event, or hang with the console's host. So the keeper leaves
// this to a second copy of its executable, the messenger, whose loss costs only the request.
#pragma once

#include <string>
#include <vector>

#include "os/tree.h"
#include "windows/win32.h"

namespace oma {

// Returns the messenger's job. Closing that ends it.
Handle start_messenger(const Trace& trace);

bool is_messenger(const std::vector<std::string>& arguments);
[[noreturn]] void run_messenger(const std::vector<std::string>& arguments);

// Call it again after joining a console, which resets the handlers.
void survive_console_events();

}  // namespace oma
