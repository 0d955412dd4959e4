#pragma once

#include <algorithm>
#include <string>

#include "windows/win32.h"

namespace oma {

constexpr DWORD kShareAll = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;

// Lifts the limit of 260 characters. oma's paths are absolute and hold no "..".
inline std::wstring extended_path(const std::string& path) {
  std::wstring wide = to_utf16(path);
  if (wide.size() < MAX_PATH || wide[2] == L'?') return wide;
  std::replace(wide.begin(), wide.end(), L'/', L'\\');
  return wide[1] == L':' ? LR"(\\?\)" + wide : LR"(\\?\UNC)" + wide.substr(1);
}

}  // namespace oma
