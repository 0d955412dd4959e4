// The controlling terminal, and the descriptors that oma was started with.
#pragma once

#include <cstdint>
#include <vector>

namespace oma {

enum class TerminalUse : uint8_t {
  kNone,
  kUnused,  // there is one, but no stdio is on it: all that nohup leaves to see
  kInUse,
};

TerminalUse terminal_use();

// A killed program cannot undo its raw mode, leave its full screen or hand the foreground back.
void save_terminal();
void restore_terminal();

// Those above stderr. Call it before opening anything.
std::vector<int> inherited_descriptors();

}  // namespace oma
