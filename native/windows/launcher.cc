// oma.exe, which install.ps1 puts on PATH. A batch file would send the arguments through cmd.exe, which cuts a prompt
// at its first line break and expands %NAME%. This hands the command line to Node as it came.
#include <algorithm>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>

#include "windows/win32.h"

namespace oma {
namespace {

constexpr int kOwnErrorExitCode = 125;
constexpr DWORD kLongestPath = 32768;

// oma.path, beside this program, holds the script's path from there.
std::filesystem::path find_script() {
  std::wstring own_path(kLongestPath, L'\0');
  own_path.resize(GetModuleFileNameW(nullptr, own_path.data(), kLongestPath));
  const std::filesystem::path folder = std::filesystem::path(own_path).parent_path();
  std::ifstream file(folder / L"oma.path");
  std::string script;
  if (!std::getline(file, script)) throw std::runtime_error("oma.path is missing beside oma.exe; install oma again");
  return (folder / to_utf16(script)).lexically_normal();
}

// On PATH only. CreateProcess would also look in the working folder, where agents write.
std::wstring find_node() {
  std::wstring folders(kLongestPath, L'\0');
  folders.resize(GetEnvironmentVariableW(L"PATH", folders.data(), kLongestPath));
  folders.erase(std::remove(folders.begin(), folders.end(), L'"'), folders.end());
  std::wistringstream entries(folders);
  for (std::wstring folder; std::getline(entries, folder, L';');) {
    const std::filesystem::path node = std::filesystem::path(folder) / L"node.exe";
    if (node.is_absolute() && GetFileAttributesW(node.c_str()) != INVALID_FILE_ATTRIBUTES) return node.wstring();
  }
  throw std::runtime_error("node.exe is not on PATH");
}

// The first word of a command line knows quotes, but no escapes.
std::wstring arguments_as_given() {
  const wchar_t* rest = GetCommandLineW();
  for (bool is_quoted = false; *rest != 0 && (is_quoted || (*rest != L' ' && *rest != L'\t')); rest++) {
    if (*rest == L'"') is_quoted = !is_quoted;
  }
  return rest;
}

// Killing oma.exe then kills Node. What Node starts leaves the job, so a keeper lives on to end its tree politely.
Handle tie_to_this_process(const Handle& node) {
  Handle job(CreateJobObjectW(nullptr, nullptr));
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags =
      JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE | JOB_OBJECT_LIMIT_BREAKAWAY_OK | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK;
  SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits);
  AssignProcessToJobObject(job.get(), node.get());
  return job;
}

// Node gets every console event too. A closing console ends this process once the handler returns, and Node with it.
BOOL WINAPI leave_event_to_node(DWORD event) {
  if (event != CTRL_C_EVENT && event != CTRL_BREAK_EVENT) Sleep(INFINITE);
  return TRUE;
}

int run_node() {
  const std::wstring program = find_node();
  std::wstring command_line = L'"' + program + L"\" \"" + find_script().wstring() + L'"' + arguments_as_given();
  SetConsoleCtrlHandler(leave_event_to_node, TRUE);
  STARTUPINFOW startup{};
  GetStartupInfoW(&startup);
  PROCESS_INFORMATION started{};
  if (CreateProcessW(program.c_str(), command_line.data(), nullptr, nullptr, TRUE, 0, nullptr, nullptr, &startup,
                     &started) == FALSE) {
    throw_last_error("starting node.exe");
  }
  const Handle thread(started.hThread);
  const Handle node(started.hProcess);
  const Handle job = tie_to_this_process(node);
  WaitForSingleObject(node.get(), INFINITE);
  DWORD code = kOwnErrorExitCode;
  GetExitCodeProcess(node.get(), &code);
  return static_cast<int>(code);
}

}  // namespace
}  // namespace oma

int main() {
  try {
    return oma::run_node();
  } catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "oma: %s\n", error.what()));
    return oma::kOwnErrorExitCode;
  }
}
