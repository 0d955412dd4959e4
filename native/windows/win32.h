// Handles, errors and text, as the rest of this folder uses them.
#pragma once

#include <windows.h>

#include <memory>
#include <string>
#include <string_view>

namespace oma {

struct HandleCloser {
  void operator()(HANDLE handle) const { CloseHandle(handle); }
};
using Handle = std::unique_ptr<void, HandleCloser>;

// Empty for either of the two values by which Windows says "no handle".
inline Handle own(HANDLE handle) { return Handle(handle == INVALID_HANDLE_VALUE ? nullptr : handle); }

inline bool is_signalled(const Handle& handle) { return WaitForSingleObject(handle.get(), 0) == WAIT_OBJECT_0; }

// Throws std::system_error. A view, so that nothing is allocated before the error is read.
[[noreturn]] void throw_last_error(std::string_view what, DWORD error = GetLastError());

// Manual-reset, as overlapped I/O needs it.
Handle create_event();

std::wstring to_utf16(std::string_view text);
std::string to_utf8(std::wstring_view text);

// As Windows orders the names of files and variables: negative, zero or positive.
int compare_ignoring_case(std::wstring_view left, std::wstring_view right);

std::wstring system_folder();

}  // namespace oma
