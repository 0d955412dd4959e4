#include "windows/leader.h"

#include <algorithm>
#include <system_error>

#include "keeper/platform.h"
#include "windows/spawn.h"

namespace oma {
namespace {

constexpr int kCannotExecute = 126;
constexpr int kNotFound = 127;

// Lifts the limit of 260 characters. oma's paths are absolute and hold no "..".
std::wstring extended_path(const std::string& path) {
  std::wstring wide = to_utf16(path);
  if (wide.size() < MAX_PATH || wide[2] == L'?') return wide;
  std::replace(wide.begin(), wide.end(), L'/', L'\\');
  return wide[1] == L':' ? LR"(\\?\)" + wide : LR"(\\?\UNC)" + wide.substr(1);
}

Handle open_stdio(const std::string& path, DWORD which) {
  if (path.empty()) return inheritable_copy(GetStdHandle(which));
  const bool is_input = which == STD_INPUT_HANDLE;
  const std::wstring name = extended_path(path);
  SECURITY_ATTRIBUTES inheritable{sizeof inheritable, nullptr, TRUE};
  // Not FILE_APPEND_DATA alone: the programs of Git Bash and Cygwin cannot write to such a handle.
  Handle file = own(CreateFileW(name.c_str(), is_input ? GENERIC_READ : GENERIC_WRITE | FILE_READ_ATTRIBUTES,
                                FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE, &inheritable,
                                OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, nullptr));
  if (!file) throw_last_error(path);
  if (!is_input) SetFilePointerEx(file.get(), {}, nullptr, FILE_END);
  return file;
}

}  // namespace

Handle start_leader(const Command& command, const Handle& job, bool share_console) {
  Spawn spawn;
  spawn.program = command.program;
  for (const std::string& argument : command.arguments) spawn.command_line += argument + ' ';
  spawn.command_line.pop_back();
  spawn.cwd = to_utf16(command.cwd);
  spawn.environment = command.environment;
  spawn.flags = share_console ? 0 : CREATE_NO_WINDOW;
  spawn.job = job.get();

  // Two handles to one file would write over each other, but copies of one share their position.
  const bool one_log = !command.stderr_path.empty() && command.stderr_path == command.stdout_path;
  spawn.stdio[0] = open_stdio(command.stdin_path, STD_INPUT_HANDLE);
  spawn.stdio[1] = open_stdio(command.stdout_path, STD_OUTPUT_HANDLE);
  spawn.stdio[2] = one_log ? inheritable_copy(spawn.stdio[1].get()) : open_stdio(command.stderr_path, STD_ERROR_HANDLE);

  try {
    return start_process(spawn);
  } catch (const std::system_error& error) {
    switch (error.code().value()) {
      case ERROR_DIRECTORY:
        throw_last_error(command.cwd, ERROR_DIRECTORY);
      case ERROR_NOT_ENOUGH_MEMORY:
      case ERROR_COMMITMENT_LIMIT:
        throw;
      case ERROR_FILE_NOT_FOUND:
      case ERROR_PATH_NOT_FOUND:
        throw StartFailure{kNotFound, error.what()};
      default:
        throw StartFailure{kCannotExecute, error.what()};
    }
  }
}

}  // namespace oma
