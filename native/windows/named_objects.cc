#include "windows/named_objects.h"

namespace oma {
namespace {

// Global names also show in other logon sessions, such as one over SSH. Some sandboxes allow only local ones.
template <typename Get>
Handle in_any_namespace(const std::string& name, Get get) {
  HANDLE global = get(to_utf16("Global\\" + name).c_str());
  return Handle(global != nullptr ? global : get(to_utf16("Local\\" + name).c_str()));
}

// Creating an object under a name that is taken would open somebody else's.
HANDLE only_if_new(HANDLE created) {
  if (created == nullptr || GetLastError() != ERROR_ALREADY_EXISTS) return created;
  CloseHandle(created);
  throw_last_error("naming a tree", ERROR_ALREADY_EXISTS);
}

template <typename Create>
Handle create_named(const std::string& name, Create create) {
  DWORD error = ERROR_SUCCESS;
  Handle object = in_any_namespace(name, [&](const wchar_t* full_name) {
    SetLastError(ERROR_SUCCESS);
    HANDLE created = only_if_new(create(full_name));
    error = GetLastError();
    return created;
  });
  if (!object) throw_last_error(name, error);
  return object;
}

std::string job_name(const std::string& marker) { return "oma-tree-" + marker; }

std::string event_name(const Identity& keeper) {
  return "oma-end-" + std::to_string(keeper.pid) + '-' + std::to_string(keeper.start);
}

}  // namespace

Handle create_tree_job(const std::string& marker) {
  return create_named(job_name(marker), [](const wchar_t* name) { return CreateJobObjectW(nullptr, name); });
}

Handle open_tree_job(const std::string& marker) {
  return in_any_namespace(job_name(marker),
                          [](const wchar_t* name) { return OpenJobObjectW(JOB_OBJECT_QUERY, FALSE, name); });
}

Handle create_end_event(const Identity& keeper) {
  return create_named(event_name(keeper),
                      [](const wchar_t* name) { return CreateEventW(nullptr, FALSE, FALSE, name); });
}

Handle open_end_event(const Identity& keeper) {
  return in_any_namespace(event_name(keeper),
                          [](const wchar_t* name) { return OpenEventW(EVENT_MODIFY_STATE, FALSE, name); });
}

}  // namespace oma
