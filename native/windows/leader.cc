#include "windows/leader.h"

#include <system_error>

#include "keeper/platform.h"
#include "windows/paths.h"
#include "windows/spawn.h"

namespace oma {
namespace {

constexpr int kCannotExecute = 126;
constexpr int kNotFound = 127;

Handle open_stdio(const Stream& stream, DWORD which) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr): the portable code carries a handle as a number
  if (stream.pipe) return inheritable_copy(reinterpret_cast<HANDLE>(stream.pipe->commands));
  if (stream.route != Route::kFile) return inheritable_copy(GetStdHandle(which));
  const bool is_input = which == STD_INPUT_HANDLE;
  const std::wstring name = extended_path(stream.path);
  SECURITY_ATTRIBUTES inheritable{sizeof inheritable, nullptr, TRUE};
  // Not FILE_APPEND_DATA alone: the programs of Git Bash and Cygwin cannot write to such a handle.
  Handle file = own(CreateFileW(name.c_str(), is_input ? GENERIC_READ : GENERIC_WRITE | FILE_READ_ATTRIBUTES,
                                kShareAll, &inheritable, OPEN_EXISTING, FILE_ATTRIBUTE_NORMAL, nullptr));
  if (!file) throw_last_error(stream.path);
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
  const auto& [input, output, errors] = command.stdio;
  const bool one_file = errors.route == Route::kFile && errors.path == output.path;
  spawn.stdio[0] = open_stdio(input, STD_INPUT_HANDLE);
  spawn.stdio[1] = open_stdio(output, STD_OUTPUT_HANDLE);
  spawn.stdio[2] = one_file ? inheritable_copy(spawn.stdio[1].get()) : open_stdio(errors, STD_ERROR_HANDLE);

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
