#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "windows/win32.h"

namespace oma {

struct Spawn {
  std::string program;
  std::string command_line;
  std::wstring cwd = system_folder();  // a process keeps its folder from being deleted
  std::optional<std::vector<std::string>> environment;
  DWORD flags = 0;
  HANDLE job = nullptr;  // the process is created inside it

  // All that the process inherits. Each is from `inheritable_copy`; one of stdio may be empty.
  std::array<Handle, 3> stdio;
  std::vector<Handle> passed;
};

// Empty if `handle` is not valid, as a standard handle may not be.
Handle inheritable_copy(HANDLE handle);

constexpr std::array<DWORD, 3> kStandardHandles{STD_INPUT_HANDLE, STD_OUTPUT_HANDLE, STD_ERROR_HANDLE};

// Returns the process. Throws std::system_error.
Handle start_process(const Spawn& spawn);

}  // namespace oma
