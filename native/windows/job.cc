#include "windows/job.h"

#include <algorithm>
#include <cstddef>

#include "windows/process_handle.h"

namespace oma {
namespace {

constexpr double kTicksPerMs = 1e4;

template <typename Information>
Information query(const Handle& job, JOBOBJECTINFOCLASS kind) {
  Information information{};
  if (QueryInformationJobObject(job.get(), kind, &information, sizeof information, nullptr) == FALSE) {
    throw_last_error("QueryInformationJobObject");
  }
  return information;
}

// Sorted.
std::vector<ULONG_PTR> read_pids(const Handle& job) {
  constexpr size_t kHeaderWords = offsetof(JOBOBJECT_BASIC_PROCESS_ID_LIST, ProcessIdList) / sizeof(ULONG_PTR);
  for (size_t words = 64;; words *= 4) {
    std::vector<ULONG_PTR> buffer(words);
    const auto size = static_cast<DWORD>(words * sizeof(ULONG_PTR));
    if (QueryInformationJobObject(job.get(), JobObjectBasicProcessIdList, buffer.data(), size, nullptr) == FALSE) {
      if (GetLastError() != ERROR_MORE_DATA) throw_last_error("QueryInformationJobObject");
      continue;
    }
    const DWORD count = reinterpret_cast<JOBOBJECT_BASIC_PROCESS_ID_LIST*>(buffer.data())->NumberOfProcessIdsInList;
    if (kHeaderWords + count == words) continue;  // it may have been cut short
    buffer.erase(buffer.begin(), buffer.begin() + kHeaderWords);
    buffer.resize(count);
    std::sort(buffer.begin(), buffer.end());
    return buffer;
  }
}

}  // namespace

void set_kill_on_close(const Handle& job, bool kill) {
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = kill ? JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE : 0;
  if (SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits) == FALSE) {
    throw_last_error("SetInformationJobObject");
  }
}

std::vector<Handle> open_members(const Handle& job) {
  std::vector<Handle> members;
  for (const ULONG_PTR pid : read_pids(job)) {
    if (Handle process = open_process(static_cast<DWORD>(pid))) members.push_back(std::move(process));
  }
  // A PID may have changed hands before it was opened. It cannot now, so a second list settles it.
  const std::vector<ULONG_PTR> pids = read_pids(job);
  const auto is_gone = [&](const Handle& process) {
    return is_signalled(process) || !std::binary_search(pids.begin(), pids.end(), GetProcessId(process.get()));
  };
  members.erase(std::remove_if(members.begin(), members.end(), is_gone), members.end());
  return members;
}

JobAccount read_account(const Handle& job) {
  const auto account = query<JOBOBJECT_BASIC_ACCOUNTING_INFORMATION>(job, JobObjectBasicAccountingInformation);
  const auto limits = query<JOBOBJECT_EXTENDED_LIMIT_INFORMATION>(job, JobObjectExtendedLimitInformation);
  const auto ticks = static_cast<double>(account.TotalUserTime.QuadPart + account.TotalKernelTime.QuadPart);
  return {account.ActiveProcesses, ticks / kTicksPerMs, limits.PeakProcessMemoryUsed};
}

}  // namespace oma
