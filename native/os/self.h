// What Node hides about, or cannot do to, the process that it runs in.
#pragma once

#include <cstddef>
#include <string>

namespace oma {

// NUL-terminated, before any decoding. Empty on Windows, where both are Unicode from the start.
std::string raw_arguments();
std::string raw_environment();

// How many more files this process can open.
size_t spare_descriptors();

// Call it after each new JavaScript handler for SIGINT, which it wraps, because Node does not say who sent a signal.
void watch_interrupts();
// Whether the latest SIGINT was a Ctrl-C. It is true as soon as the signal has arrived, before any handler has run.
bool interrupt_came_from_terminal();

// Ends this process by the signal, without a core dump. Returns only if that cannot be done.
void die_by(int signal);

}  // namespace oma
