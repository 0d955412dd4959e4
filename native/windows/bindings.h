#pragma once

#include <napi.h>

namespace oma {

// Adds what the addon has only on Windows. lib/process/windows/addon.ts declares it.
void define_windows_bindings(Napi::Env env, Napi::Object exports);

}  // namespace oma
