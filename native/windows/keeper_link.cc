// Two pipes, because a Windows pipe cannot be closed in one direction only.
#include "os/keeper_link.h"

#include <array>
#include <atomic>

#include "windows/process_handle.h"
#include "windows/spawn.h"

namespace oma {
namespace {

// Room for any start request, so that sending one does not wait for a keeper that a virus scanner holds up.
constexpr DWORD kPipeBytes = 1U << 20U;
constexpr DWORD kSendTimeoutMs = 1000;

struct Pipe {
  Handle read;
  Handle write;
};

// Named, because only such a pipe allows the overlapped I/O with which both ends bound their waits. Its one instance
// is taken at once. The end that is opened by name only reads, because a pipe's default ACL lets no write-restricted
// token, such as that of Codex's sandbox, open it for writing.
Pipe create_request_pipe() {
  static std::atomic<unsigned> count = 0;
  const Identity self = identify(GetCurrentProcess());
  const std::wstring name = LR"(\\.\pipe\LOCAL\oma-)" + std::to_wstring(self.pid) + L'-' + std::to_wstring(self.start) +
                            L'-' + std::to_wstring(count++);
  Pipe pipe;
  constexpr DWORD kMode = PIPE_ACCESS_OUTBOUND | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE;
  pipe.write = own(CreateNamedPipeW(name.c_str(), kMode, PIPE_REJECT_REMOTE_CLIENTS, 1, kPipeBytes, 0, 0, nullptr));
  if (!pipe.write) throw_last_error("CreateNamedPipe");
  pipe.read = own(CreateFileW(name.c_str(), GENERIC_READ, 0, nullptr, OPEN_EXISTING, FILE_FLAG_OVERLAPPED, nullptr));
  if (!pipe.read) throw_last_error("opening a pipe");
  return pipe;
}

Pipe create_report_pipe() {
  HANDLE read = nullptr;
  HANDLE write = nullptr;
  if (CreatePipe(&read, &write, nullptr, kPipeBytes) == FALSE) throw_last_error("CreatePipe");
  return {Handle(read), Handle(write)};
}

// The reading thread may outlive the worker thread that loaded the addon.
void keep_addon_loaded() {
  static const wchar_t inside_this_module = 0;
  HMODULE module = nullptr;
  GetModuleHandleExW(GET_MODULE_HANDLE_EX_FLAG_PIN | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, &inside_this_module,
                     &module);
}

// Not through libuv, whose children die with Node: the keeper must outlive oma to end the tree politely.
Handle start_keeper(const KeeperOptions& options, const Handle& requests, const Handle& reports) {
  Spawn spawn;
  spawn.program = options.path;
  spawn.command_line = "oma-keeper";
  for (HANDLE end : {requests.get(), reports.get()}) {
    const Handle& copy = spawn.passed.emplace_back(inheritable_copy(end));
    if (!copy) throw_last_error("DuplicateHandle");
    spawn.command_line += ' ' + std::to_string(HandleToULong(copy.get()));
  }
  spawn.command_line += options.share_terminal ? " terminal" : " session";
  // A new group ignores Ctrl-C from its first instruction, and can be sent Ctrl-Break on a console that it shares.
  spawn.flags = CREATE_NEW_PROCESS_GROUP | (options.share_terminal ? 0 : DETACHED_PROCESS);
  for (size_t index = 0; index < kStandardHandles.size(); index++) {
    spawn.stdio.at(index) = inheritable_copy(GetStdHandle(kStandardHandles.at(index)));
  }
  return start_process(spawn);
}

class PipeLink final : public KeeperLink {
 public:
  PipeLink(const KeeperOptions& options, Pipe requests, Pipe reports)
      : keeper_(start_keeper(options, requests.read, reports.write)),
        requests_(std::move(requests.write)),
        reports_(std::move(reports.read)) {}

  [[nodiscard]] Identity identity() const override { return identify(keeper_.get()); }

  bool send(std::string_view bytes) override {
    if (!requests_) return false;
    OVERLAPPED write{};
    write.hEvent = sent_.get();
    if (WriteFile(requests_.get(), bytes.data(), static_cast<DWORD>(bytes.size()), nullptr, &write) == FALSE) {
      if (GetLastError() != ERROR_IO_PENDING) return false;
      if (WaitForSingleObject(sent_.get(), kSendTimeoutMs) != WAIT_OBJECT_0) CancelIoEx(requests_.get(), &write);
    }
    DWORD count = 0;
    return GetOverlappedResult(requests_.get(), &write, &count, TRUE) != FALSE && count == bytes.size();
  }

  std::string receive() override {
    std::array<char, 4096> buffer{};
    DWORD count = 0;
    if (ReadFile(reports_.get(), buffer.data(), static_cast<DWORD>(buffer.size()), &count, nullptr) == FALSE) {
      WaitForSingleObject(keeper_.get(), INFINITE);
    }
    return {buffer.data(), count};
  }

  void hang_up() override { requests_.reset(); }

 private:
  Handle sent_ = create_event();
  Handle keeper_;
  Handle requests_;
  Handle reports_;
};

}  // namespace

std::unique_ptr<KeeperLink> KeeperLink::start(const KeeperOptions& options) {
  keep_addon_loaded();
  return std::make_unique<PipeLink>(options, create_request_pipe(), create_report_pipe());
}

}  // namespace oma
