#include "os/terminal.h"

#include <algorithm>
#include <array>
#include <optional>

#include "windows/spawn.h"

namespace oma {
namespace {

struct ConsoleSide {
  const wchar_t* device;
  std::optional<DWORD> saved_mode;
};

std::array<ConsoleSide, 2> sides{{{L"CONIN$", {}}, {L"CONOUT$", {}}}};

Handle open_side(const ConsoleSide& side) {
  return own(CreateFileW(side.device, GENERIC_READ | GENERIC_WRITE, FILE_SHARE_READ | FILE_SHARE_WRITE, nullptr,
                         OPEN_EXISTING, 0, nullptr));
}

std::optional<DWORD> read_mode(HANDLE handle) {
  DWORD mode = 0;
  return GetConsoleMode(handle, &mode) == FALSE ? std::nullopt : std::optional(mode);
}

}  // namespace

// Never kUnused: Windows has no nohup, and ends every process on a console that closes.
TerminalUse terminal_use() {
  const auto is_console = [](DWORD which) { return read_mode(GetStdHandle(which)).has_value(); };
  return std::any_of(kStandardHandles.begin(), kStandardHandles.end(), is_console) ? TerminalUse::kInUse
                                                                                   : TerminalUse::kNone;
}

void save_terminal() {
  for (ConsoleSide& side : sides) side.saved_mode = read_mode(open_side(side).get());
}

void restore_terminal() {
  for (const ConsoleSide& side : sides) {
    if (side.saved_mode) SetConsoleMode(open_side(side).get(), *side.saved_mode);
  }
}

// Windows' shells pass on nothing but stdio.
std::vector<int> inherited_descriptors() { return {}; }

}  // namespace oma
