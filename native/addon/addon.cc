// The bindings. lib/process/native.ts describes them.
#include <napi.h>

#include <algorithm>
#include <array>
#include <string_view>

#include "addon/convert.h"
#include "addon/keeper_handle.h"
#include "os/cpu.h"
#include "os/lock.h"
#include "os/self.h"
#include "os/terminal.h"
#include "os/tree.h"

#ifdef __linux__
#include "linux/children.h"
#endif
#ifdef _WIN32
#include "windows/bindings.h"
#endif

namespace oma {
namespace {

using Call = const Napi::CallbackInfo&;

// In the order of their enums.
constexpr std::array<std::string_view, 4> kSignals{"terminate", "kill", "wake", "end-tree"};
constexpr std::array kDeliveries{"sent", "gone", "denied"};
constexpr std::array kTerminalUses{"none", "unused", "in-use"};

Napi::Object describe(Napi::Env env, const Process& process) {
  Napi::Object object = to_js(env, process.identity);
  object.Set("parent", process.parent);
  object.Set("name", process.name);
  object.Set("residentBytes", static_cast<double>(process.resident_bytes));
  return object;
}

Napi::Value host(Call call) {
  const Host found = this_host();
  auto object = Napi::Object::New(call.Env());
  object.Set("name", found.name);
  object.Set("boot", found.boot);
  object.Set("pidNamespace", found.pid_namespace);
  return object;
}

Napi::Value inspect(Call call) {
  const auto process = read_process(int_from(call[0]));
  return process && process->alive ? describe(call.Env(), *process) : call.Env().Undefined();
}

Napi::Value command_line(Call call) { return Napi::String::New(call.Env(), read_command_line(int_from(call[0]))); }

Napi::Value memory_share(Call call) {
  const auto process = read_process(int_from(call[0]));
  return Napi::Number::New(call.Env(), process ? static_cast<double>(read_memory_share(*process)) : 0);
}

Napi::Value send_signal(Call call) {
  const auto index = std::find(kSignals.begin(), kSignals.end(), string_from(call[1])) - kSignals.begin();
  if (static_cast<size_t>(index) == kSignals.size()) throw Napi::TypeError::New(call.Env(), "unknown signal");
  const Delivery delivery = signal_process(identity_from(call[0]), static_cast<Signal>(index));
  return Napi::String::New(call.Env(), kDeliveries.at(static_cast<size_t>(delivery)));
}

Napi::Value list(Call call) {
  const auto given = call[0].As<Napi::Object>();
  const Trace trace{identity_from(given.Get("keeper")), identity_from(given.Get("leader")),
                    list_from(given.Get("known"), identity_from), string_from(given.Get("marker")),
                    list_from(given.Get("spare"), string_from)};
  auto members = Napi::Array::New(call.Env());
  for (const Member& member : list_tree(trace, call[1].ToNumber().Uint32Value())) {
    const Napi::Object object = describe(call.Env(), member.process);
    object.Set("spared", member.spared);
    object.Set("keeper", member.keeper);
    object.Set("nested", member.nested);
    members.Set(members.Length(), object);
  }
  return members;
}

Napi::Value descriptors(Call call) {
  auto array = Napi::Array::New(call.Env());
  for (const int fd : inherited_descriptors()) array.Set(array.Length(), fd);
  return array;
}

Napi::Object initialise(Napi::Env env, Napi::Object exports) {
  const auto define = [&](const char* name, auto function) { exports.Set(name, Napi::Function::New(env, function)); };
  define("host", host);
  define("uptimeMs", [](Call call) { return Napi::Number::New(call.Env(), uptime_ms()); });
  define("inspect", inspect);
  define("commandLine", command_line);
  define("memoryShare", memory_share);
  define("cpuMs", [](Call call) { return Napi::Number::New(call.Env(), read_cpu_ms(int_from(call[0]))); });
  define("signal", send_signal);
  define("listTree", list);
  define("adoptOrphans", [](Call call) { return Napi::Boolean::New(call.Env(), adopt_orphans()); });
#ifdef __linux__
  define("killOrphans", [](Call call) { kill_orphans(list_from(call[0], int_from), list_from(call[1], int_from)); });
  define("reapOrphans",
         [](Call call) { return Napi::Number::New(call.Env(), reap_orphans(list_from(call[0], int_from))); });
#endif
  define("tryLock",
         [](Call call) { return Napi::Boolean::New(call.Env(), try_lock(int_from(call[0]), call[1].ToBoolean())); });
  define("unlock", [](Call call) { unlock(int_from(call[0])); });
  define("terminalUse", [](Call call) {
    return Napi::String::New(call.Env(), kTerminalUses.at(static_cast<size_t>(terminal_use())));
  });
  define("saveTerminal", [](Call /*call*/) { save_terminal(); });
  define("restoreTerminal", [](Call /*call*/) { restore_terminal(); });
  define("inheritedDescriptors", descriptors);
  define("rawArguments", [](Call call) { return to_buffer(call.Env(), raw_arguments()); });
  define("rawEnvironment", [](Call call) { return to_buffer(call.Env(), raw_environment()); });
  define("spareDescriptors",
         [](Call call) { return Napi::Number::New(call.Env(), static_cast<double>(spare_descriptors())); });
  define("watchInterrupts", [](Call /*call*/) { watch_interrupts(); });
  define("interruptCameFromTerminal",
         [](Call call) { return Napi::Boolean::New(call.Env(), interrupt_came_from_terminal()); });
  define("dieBy", [](Call call) { die_by(int_from(call[0])); });
#ifdef _WIN32
  define_windows_bindings(env, exports);
#endif
  exports.Set("KeeperHandle", define_keeper_handle(env));
  return exports;
}

}  // namespace
}  // namespace oma

NAPI_MODULE_INIT() {
  return Napi::RegisterModule(env, exports, oma::initialise);
}
