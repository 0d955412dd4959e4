#include "windows/bindings.h"

#include "windows/win32.h"

namespace oma {
namespace {

// The request belongs to the calling thread, so it ends with oma. The display may still turn off.
void keep_awake(const Napi::CallbackInfo& call) {
  SetThreadExecutionState(call[0].ToBoolean() ? ES_CONTINUOUS | ES_SYSTEM_REQUIRED : ES_CONTINUOUS);
}

// Node cannot pass CREATE_BREAKAWAY_FROM_JOB, so this process joins a job that its children leave silently. A child
// that leaves a nested job also leaves each job above that allows breakaway, as OpenSSH's does and a tree's does not.
void let_children_leave_job(const Napi::CallbackInfo& /*call*/) {
  static const Handle job(CreateJobObjectW(nullptr, nullptr));
  JOBOBJECT_EXTENDED_LIMIT_INFORMATION limits{};
  limits.BasicLimitInformation.LimitFlags = JOB_OBJECT_LIMIT_BREAKAWAY_OK | JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK;
  // If Windows refuses, the children stay where they would have been.
  if (job && SetInformationJobObject(job.get(), JobObjectExtendedLimitInformation, &limits, sizeof limits) != FALSE) {
    AssignProcessToJobObject(job.get(), GetCurrentProcess());
  }
}

}  // namespace

void define_windows_bindings(Napi::Env env, Napi::Object exports) {
  exports.Set("keepAwake", Napi::Function::New(env, keep_awake));
  exports.Set("letChildrenLeaveJob", Napi::Function::New(env, let_children_leave_job));
}

}  // namespace oma
