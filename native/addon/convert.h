// Between JavaScript values and the types of os/.
#pragma once

#include <napi.h>

#include <string>
#include <vector>

#include "os/process.h"

namespace oma {

inline int int_from(const Napi::Value& value) { return value.As<Napi::Number>().Int32Value(); }
inline std::string string_from(const Napi::Value& value) { return value.As<Napi::String>().Utf8Value(); }

// `start` travels as text, because Windows' creation times do not fit a double.
inline Identity identity_from(const Napi::Value& value) {
  if (value.IsUndefined()) return {};
  const auto object = value.As<Napi::Object>();
  return {int_from(object.Get("pid")), std::stoull(string_from(object.Get("start")))};
}

template <typename Convert>
auto list_from(const Napi::Value& value, Convert convert) {
  const auto array = value.As<Napi::Array>();
  std::vector<decltype(convert(value))> list;
  list.reserve(array.Length());
  for (uint32_t index = 0; index < array.Length(); index++) list.push_back(convert(array.Get(index)));
  return list;
}

inline Napi::Buffer<char> to_buffer(Napi::Env env, const std::string& bytes) {
  return Napi::Buffer<char>::Copy(env, bytes.data(), bytes.size());
}

inline Napi::Object to_js(Napi::Env env, const Identity& identity) {
  auto object = Napi::Object::New(env);
  object.Set("pid", identity.pid);
  object.Set("start", std::to_string(identity.start));
  return object;
}

}  // namespace oma
