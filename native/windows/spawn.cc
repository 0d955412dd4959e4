#include "windows/spawn.h"

#include <algorithm>
#include <cstddef>
#include <set>

// Since Windows 10; MinGW's headers lack it.
#ifndef PROC_THREAD_ATTRIBUTE_JOB_LIST
#define PROC_THREAD_ATTRIBUTE_JOB_LIST ProcThreadAttributeValue(13, FALSE, TRUE, FALSE)
#endif

namespace oma {
namespace {

class AttributeList {
 public:
  explicit AttributeList(DWORD capacity) {
    SIZE_T size = 0;
    InitializeProcThreadAttributeList(nullptr, capacity, 0, &size);
    storage_.resize(size);
    if (InitializeProcThreadAttributeList(get(), capacity, 0, &size) == FALSE) throw_last_error("process attributes");
  }
  AttributeList(const AttributeList&) = delete;
  AttributeList& operator=(const AttributeList&) = delete;
  ~AttributeList() { DeleteProcThreadAttributeList(get()); }

  LPPROC_THREAD_ATTRIBUTE_LIST get() { return reinterpret_cast<LPPROC_THREAD_ATTRIBUTE_LIST>(storage_.data()); }

  // `handles` must outlive the list.
  void set(DWORD_PTR attribute, std::vector<HANDLE>& handles) {
    handles.erase(std::remove(handles.begin(), handles.end(), nullptr), handles.end());
    if (handles.empty()) return;
    void* value = static_cast<void*>(handles.data());
    const size_t size = handles.size() * sizeof(HANDLE);
    if (UpdateProcThreadAttribute(get(), 0, attribute, value, size, nullptr, nullptr) == FALSE) {
      throw_last_error("process attributes");
    }
  }

 private:
  std::vector<std::byte> storage_;
};

// The hidden variables that hold each drive's folder start with "=".
std::wstring_view name_of(std::wstring_view entry) { return entry.substr(0, entry.find(L'=', 1)); }

// CreateProcess wants it sorted by name.
std::wstring environment_block(const std::vector<std::string>& environment) {
  const auto by_name = [](const std::wstring& left, const std::wstring& right) {
    return compare_ignoring_case(name_of(left), name_of(right)) < 0;
  };
  std::set<std::wstring, decltype(by_name)> entries(by_name);
  for (const std::string& entry : environment) entries.insert(to_utf16(entry));
  std::wstring block;
  for (const std::wstring& entry : entries) block += entry + L'\0';
  return block + L'\0';
}

}  // namespace

Handle inheritable_copy(HANDLE handle) {
  HANDLE self = GetCurrentProcess();
  HANDLE copy = nullptr;
  // INVALID_HANDLE_VALUE is also the handle of the current process.
  if (handle == INVALID_HANDLE_VALUE) return nullptr;
  return Handle(DuplicateHandle(self, handle, self, &copy, 0, TRUE, DUPLICATE_SAME_ACCESS) == FALSE ? nullptr : copy);
}

Handle start_process(const Spawn& spawn) {
  std::vector<HANDLE> jobs{spawn.job};
  std::vector<HANDLE> inherited{spawn.stdio[0].get(), spawn.stdio[1].get(), spawn.stdio[2].get()};
  for (const Handle& handle : spawn.passed) inherited.push_back(handle.get());
  AttributeList attributes(2);
  // Not CREATE_SUSPENDED and then an assignment: a keeper killed in between would leave the process behind for ever.
  attributes.set(PROC_THREAD_ATTRIBUTE_JOB_LIST, jobs);
  attributes.set(PROC_THREAD_ATTRIBUTE_HANDLE_LIST, inherited);

  STARTUPINFOEXW startup{};
  startup.StartupInfo.cb = sizeof startup;
  startup.StartupInfo.dwFlags = STARTF_USESTDHANDLES;
  startup.StartupInfo.hStdInput = spawn.stdio[0].get();
  startup.StartupInfo.hStdOutput = spawn.stdio[1].get();
  startup.StartupInfo.hStdError = spawn.stdio[2].get();
  startup.lpAttributeList = attributes.get();

  const std::wstring program = to_utf16(spawn.program);
  std::wstring command_line = to_utf16(spawn.command_line);
  std::wstring environment = spawn.environment ? environment_block(*spawn.environment) : L"";
  PROCESS_INFORMATION started{};
  if (CreateProcessW(program.c_str(), command_line.data(), nullptr, nullptr, inherited.empty() ? FALSE : TRUE,
                     spawn.flags | EXTENDED_STARTUPINFO_PRESENT | CREATE_UNICODE_ENVIRONMENT,
                     spawn.environment ? environment.data() : nullptr, spawn.cwd.c_str(), &startup.StartupInfo,
                     &started) == FALSE) {
    throw_last_error(spawn.program);
  }
  CloseHandle(started.hThread);
  return Handle(started.hProcess);
}

}  // namespace oma
