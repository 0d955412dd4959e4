#pragma once

#include <napi.h>

namespace oma {

// The JavaScript class `KeeperHandle`: a KeeperLink whose reports arrive on the event loop.
Napi::Function define_keeper_handle(Napi::Env env);

}  // namespace oma
