#include "windows/process_handle.h"

#include <psapi.h>
#include <winternl.h>

#include <array>

namespace oma {

int read_parent(const Handle& process, uint64_t start) {
  // PROCESS_BASIC_INFORMATION, whose last field has a different name in each set of headers.
  std::array<ULONG_PTR, 6> basics{};
  if (NtQueryInformationProcess(process.get(), ProcessBasicInformation, basics.data(), sizeof basics, nullptr) < 0) {
    return 0;
  }
  const Handle parent = open_process(static_cast<DWORD>(basics.back()));
  const Identity identity = parent ? identify(parent.get()) : Identity{};
  return identity.start != 0 && identity.start <= start ? identity.pid : 0;
}

Handle open_process(DWORD pid, DWORD more_access) {
  return Handle(OpenProcess(PROCESS_QUERY_LIMITED_INFORMATION | SYNCHRONIZE | more_access, FALSE, pid));
}

Handle open_process(const Identity& identity, DWORD more_access) {
  Handle process = open_process(static_cast<DWORD>(identity.pid), more_access);
  return process && identify(process.get()) == identity ? std::move(process) : nullptr;
}

Identity identify(HANDLE process) {
  FILETIME created{};
  FILETIME unused{};
  if (GetProcessTimes(process, &created, &unused, &unused, &unused) == FALSE) return {};
  return {static_cast<int>(GetProcessId(process)), uint64_t{created.dwHighDateTime} << 32U | created.dwLowDateTime};
}

Process describe_process(const Handle& process) {
  Process described;
  described.identity = identify(process.get());
  described.parent = read_parent(process, described.identity.start);
  described.alive = !is_signalled(process);
  PROCESS_MEMORY_COUNTERS memory{};
  GetProcessMemoryInfo(process.get(), &memory, sizeof memory);
  described.resident_bytes = memory.WorkingSetSize;
  const std::wstring path = executable_path(process);
  described.name = to_utf8(path.substr(path.rfind(L'\\') + 1));
  return described;
}

std::wstring executable_path(const Handle& process) {
  DWORD length = UNICODE_STRING_MAX_CHARS;
  std::wstring path(length, L'\0');
  if (QueryFullProcessImageNameW(process.get(), 0, path.data(), &length) == FALSE) return {};
  return path.substr(0, length);
}

}  // namespace oma
