#include "windows/runaways.h"

#include <algorithm>
#include <map>
#include <optional>
#include <set>

#include "windows/process_handle.h"

// These need windows.h first.
#include <psapi.h>
#include <winternl.h>

namespace oma {
namespace {

// Offsets in RTL_USER_PROCESS_PARAMETERS on 64-bit Windows, which winternl.h leaves unnamed.
constexpr size_t kEnvironmentOffset = 0x80;
constexpr size_t kEnvironmentSizeOffset = 0x3F0;
// The size comes from the other process's own memory, so it may be anything.
constexpr size_t kMostEnvironmentBytes = size_t{1} << 20U;

std::vector<DWORD> list_pids() {
  for (size_t capacity = 1024;; capacity *= 2) {
    std::vector<DWORD> pids(capacity);
    DWORD bytes = 0;
    if (EnumProcesses(pids.data(), static_cast<DWORD>(capacity * sizeof(DWORD)), &bytes) == FALSE) {
      throw_last_error("EnumProcesses");
    }
    pids.resize(bytes / sizeof(DWORD));
    if (pids.size() < capacity) return pids;
  }
}

// By creation time, so that parents come before their children.
std::multimap<uint64_t, Handle> open_younger_than(const Identity& keeper) {
  std::multimap<uint64_t, Handle> processes;
  for (const DWORD pid : list_pids()) {
    Handle process = open_process(pid);
    if (!process || is_signalled(process)) continue;
    const Identity identity = identify(process.get());
    if (identity.start >= keeper.start && identity.pid != keeper.pid) {
      processes.emplace(identity.start, std::move(process));
    }
  }
  return processes;
}

template <typename Value>
std::optional<Value> read_remote(const Handle& process, const void* base, size_t offset) {
  Value value{};
  const void* address = static_cast<const char*>(base) + offset;
  const BOOL result = ReadProcessMemory(process.get(), address, static_cast<void*>(&value), sizeof(Value), nullptr);
  return result == FALSE ? std::nullopt : std::optional(value);
}

// NUL-separated; empty where it is hidden.
std::wstring read_environment(const Identity& identity) {
  const Handle process = open_process(identity, PROCESS_VM_READ);
  PROCESS_BASIC_INFORMATION basics{};
  if (!process) return {};
  if (NtQueryInformationProcess(process.get(), ProcessBasicInformation, &basics, sizeof basics, nullptr) < 0) return {};
  const auto parameters = read_remote<void*>(process, basics.PebBaseAddress, offsetof(PEB, ProcessParameters));
  if (!parameters || *parameters == nullptr) return {};
  const auto block = read_remote<void*>(process, *parameters, kEnvironmentOffset);
  const auto bytes = read_remote<size_t>(process, *parameters, kEnvironmentSizeOffset);
  if (!block || !bytes) return {};

  std::wstring environment(std::min(*bytes, kMostEnvironmentBytes) / sizeof(wchar_t), L'\0');
  const size_t size = environment.size() * sizeof(wchar_t);
  return ReadProcessMemory(process.get(), *block, environment.data(), size, nullptr) == FALSE ? L"" : environment;
}

bool is_running(int pid) {
  const Handle process = open_process(static_cast<DWORD>(pid));
  return process && !is_signalled(process);
}

bool carries_marker(const Identity& identity, const std::string& marker) {
  if (marker.empty()) return false;
  const std::wstring environment = L'\0' + read_environment(identity);
  const size_t entry = environment.find(L'\0' + std::wstring(L"OMA_EXECUTION_OWNER="));
  if (entry == std::wstring::npos) return false;
  return std::wstring_view(environment.c_str() + entry + 1).find(to_utf16(marker)) != std::wstring::npos;
}

}  // namespace

std::vector<Handle> with_runaways(std::vector<Handle> members, const Trace& trace) {
  const auto is_gone = [](const Handle& process) { return !process || is_signalled(process); };
  members.erase(std::remove_if(members.begin(), members.end(), is_gone), members.end());
  std::set<int> pids;
  for (const Handle& member : members) pids.insert(identify(member.get()).pid);
  pids.erase(0);  // stands for "unknown", also as a parent

  for (auto& [start, process] : open_younger_than(trace.keeper)) {
    const Identity identity = identify(process.get());
    if (pids.count(identity.pid) != 0) continue;
    const int parent = read_parent(process, start);
    // The child of a living stranger is a stranger, so only orphans have their memory read.
    const bool is_member = pids.count(parent) != 0 || (!is_running(parent) && carries_marker(identity, trace.marker));
    if (!is_member) continue;
    pids.insert(identity.pid);
    members.push_back(std::move(process));
  }
  return members;
}

}  // namespace oma
