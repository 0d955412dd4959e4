#include "os/lock.h"

#include "windows/win32.h"

namespace oma {
namespace {

// Node has a C runtime of its own, so only its libuv can translate its descriptors.
HANDLE handle_of(int fd) {
  static const auto translate = GetProcAddress(GetModuleHandleW(nullptr), "uv_get_osfhandle");
  if (translate == nullptr) throw_last_error("uv_get_osfhandle", ERROR_PROC_NOT_FOUND);
  // By way of void(*)(), the one function type that converts without a warning.
  return reinterpret_cast<HANDLE (*)(int)>(reinterpret_cast<void (*)()>(translate))(fd);
}

// Windows enforces a lock on readers and writers too, so it covers one byte that no file reaches.
OVERLAPPED far_past_the_end() {
  OVERLAPPED position{};
  position.OffsetHigh = 1U << 30U;
  return position;
}

}  // namespace

// The file must be open for reading or writing; appending alone ("a") does not count.
bool try_lock(int fd, bool shared) {
  OVERLAPPED position = far_past_the_end();
  const DWORD flags = LOCKFILE_FAIL_IMMEDIATELY | (shared ? 0 : LOCKFILE_EXCLUSIVE_LOCK);
  if (LockFileEx(handle_of(fd), flags, 0, 1, 0, &position) != FALSE) return true;
  if (GetLastError() == ERROR_LOCK_VIOLATION) return false;
  throw_last_error("LockFileEx");
}

void unlock(int fd) {
  OVERLAPPED position = far_past_the_end();
  UnlockFileEx(handle_of(fd), 0, 1, 0, &position);
}

}  // namespace oma
