#include "os/process.h"

#include <algorithm>
#include <array>
#include <vector>

#include "windows/named_objects.h"
#include "windows/process_handle.h"

// These need windows.h first.
#include <psapi.h>
#include <winternl.h>

namespace oma {
namespace {

bool is_running(const Identity& identity) {
  const Handle process = open_process(identity);
  return process && !is_signalled(process);
}

bool deliver(const Identity& identity, Signal signal) {
  switch (signal) {
    case Signal::kKill: {
      const Handle process = open_process(identity, PROCESS_TERMINATE);
      return process && TerminateProcess(process.get(), kKilledExitCode) != FALSE;
    }
    case Signal::kEndTree: {
      const Handle event = open_end_event(identity);
      return event && SetEvent(event.get()) != FALSE;
    }
    case Signal::kWake:  // no signal stops a process here
      return true;
    case Signal::kTerminate:  // only a keeper can ask (see interrupt.h), and no tree outlives its keeper
      break;
  }
  return false;
}

}  // namespace

// A creation time is a date, so an identity from an earlier boot matches nothing, and boots need no telling apart.
Host this_host() {
  std::array<wchar_t, 256> buffer{};
  auto length = static_cast<DWORD>(buffer.size());
  if (GetComputerNameExW(ComputerNameDnsHostname, buffer.data(), &length) == FALSE) throw_last_error("computer name");
  const std::string name = to_utf8(buffer.data());
  return {name, name, ""};
}

std::optional<Process> read_process(int pid) {
  const Handle handle = open_process(static_cast<DWORD>(pid));
  if (!handle) return std::nullopt;
  Process process = describe_process(handle);
  // OpenProcess ignores the lowest two bits of a PID.
  return process.identity.pid == pid ? std::optional(std::move(process)) : std::nullopt;
}

std::string read_command_line(int pid) {
  constexpr int kProcessCommandLineInformation = 60;  // since Windows 8.1, but missing from winternl.h
  struct Answer {
    UNICODE_STRING line;
    std::array<wchar_t, UNICODE_STRING_MAX_CHARS + 1> storage;
  };
  const Handle process = open_process(static_cast<DWORD>(pid));
  const auto answer = std::make_unique<Answer>();
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange)
  const auto kind = static_cast<PROCESSINFOCLASS>(kProcessCommandLineInformation);
  if (!process || NtQueryInformationProcess(process.get(), kind, answer.get(), sizeof(Answer), nullptr) < 0) return {};
  return to_utf8({answer->line.Buffer, answer->line.Length / sizeof(wchar_t)});
}

uint64_t read_memory_share(const Process& process) {
  constexpr uint64_t kPageBytes = 4096;
  constexpr size_t kRoomToGrow = 4096;
  const Handle handle = open_process(process.identity, PROCESS_QUERY_INFORMATION | PROCESS_VM_READ);
  // PSAPI_WORKING_SET_INFORMATION: a count, then that many pages.
  std::vector<PSAPI_WORKING_SET_BLOCK> pages(process.resident_bytes / kPageBytes + kRoomToGrow);
  const auto size = static_cast<DWORD>(pages.size() * sizeof pages[0]);
  if (!handle || QueryWorkingSet(handle.get(), pages.data(), size) == FALSE) return process.resident_bytes;

  uint64_t bytes = 0;
  for (size_t index = 1; index <= pages[0].Flags; index++) {
    bytes += kPageBytes / std::max<uint64_t>(pages[index].ShareCount, 1);  // Windows counts up to 7 users
  }
  return bytes;
}

Delivery signal_process(const Identity& identity, Signal signal) {
  if (!is_running(identity)) return Delivery::kGone;
  if (deliver(identity, signal)) return Delivery::kSent;
  return is_running(identity) ? Delivery::kDenied : Delivery::kGone;
}

// The performance counter is system-wide, and runs on through standby and hibernation.
double uptime_ms() {
  LARGE_INTEGER ticks{};
  LARGE_INTEGER per_second{};
  QueryPerformanceCounter(&ticks);
  QueryPerformanceFrequency(&per_second);
  return static_cast<double>(ticks.QuadPart) * 1e3 / static_cast<double>(per_second.QuadPart);
}

}  // namespace oma
