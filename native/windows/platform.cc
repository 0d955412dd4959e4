// The keeper on Windows holds the only lasting handle to its tree's job, so the tree cannot outlive it.
#include "keeper/platform.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <stdexcept>
#include <system_error>

#include "windows/interrupt.h"
#include "windows/job.h"
#include "windows/kept_tree.h"
#include "windows/leader.h"
#include "windows/named_objects.h"
#include "windows/process_handle.h"
#include "windows/replay.h"
#include "windows/spawn.h"

namespace oma {
namespace {

constexpr int kOwnError = 125;
// A timeout stands still while the machine sleeps, so the clock is read again this often.
constexpr double kLongestWaitMs = 250;
// For a tree that is not empty, yet has no member that could be opened.
constexpr double kBlindWaitMs = 5;

// oma-keeper REQUEST-HANDLE REPORT-HANDLE terminal|session
enum Argument : uint8_t { kRequests = 1, kReports, kSharing, kArgumentCount };

Handle inherited_handle(const std::string& number) { return Handle(ULongToHandle(std::stoul(number))); }

// Keeps one read pending, so that input can be waited for along with other handles.
class PipeReader {
 public:
  explicit PipeReader(Handle pipe) : pipe_(std::move(pipe)) { begin_read(); }
  PipeReader(const PipeReader&) = delete;
  PipeReader& operator=(const PipeReader&) = delete;
  ~PipeReader() {
    DWORD count = 0;
    if (pipe_ && CancelIoEx(pipe_.get(), &read_) != FALSE) GetOverlappedResult(pipe_.get(), &read_, &count, TRUE);
  }

  [[nodiscard]] HANDLE ready() const { return ready_.get(); }

  // Nothing at the end of input, which is given once.
  std::optional<std::string> take() {
    if (!is_signalled(ready_)) return "";
    DWORD count = 0;
    if (!pipe_ || GetOverlappedResult(pipe_.get(), &read_, &count, FALSE) == FALSE) {
      ResetEvent(ready());
      return std::nullopt;
    }
    std::string bytes(buffer_.data(), count);
    begin_read();
    return bytes;
  }

 private:
  void begin_read() {
    read_ = {};
    read_.hEvent = ready();
    const auto size = static_cast<DWORD>(buffer_.size());
    const bool is_done = ReadFile(pipe_.get(), buffer_.data(), size, nullptr, &read_) != FALSE;
    if (is_done || GetLastError() == ERROR_IO_PENDING) return;
    pipe_.reset();
    SetEvent(ready());
  }

  Handle pipe_;
  Handle ready_ = create_event();
  OVERLAPPED read_{};
  std::array<char, 16384> buffer_{};
};

class WindowsPlatform final : public Platform {
 public:
  explicit WindowsPlatform(const std::vector<std::string>& arguments)
      : requests_(inherited_handle(arguments[kRequests])),
        reports_(inherited_handle(arguments[kReports])),
        share_console_(arguments[kSharing] == "terminal") {
    survive_console_events();
    // A new process group ignores Ctrl-C, and commands would inherit that.
    SetConsoleCtrlHandler(nullptr, FALSE);
  }

  Wake wait(double until_ms) override {
    std::vector<HANDLE> sources{end_event_.get(), requests_.ready(), interruption_.get()};
    const std::shared_ptr<const Awaited> awaited = awaited_.lock();
    if (awaited && !awaited->empty()) sources.push_back(awaited->back().get());
    const double longest_ms = awaited && awaited->empty() ? kBlindWaitMs : kLongestWaitMs;
    const double wait_ms = std::ceil(std::clamp(until_ms - uptime_ms(), 0.0, longest_ms));
    const bool is_bounded = awaited || std::isfinite(until_ms);
    const DWORD woken = WaitForMultipleObjects(static_cast<DWORD>(sources.size()), sources.data(), FALSE,
                                               is_bounded ? static_cast<DWORD>(wait_ms) : INFINITE);
    ResetEvent(interruption_.get());

    const std::optional<std::string> input = requests_.take();
    if (!input) close_stdio();
    return {input.value_or(""), !input, woken == WAIT_OBJECT_0};
  }

  void interrupt_wait() override { SetEvent(interruption_.get()); }

  void report(std::string_view lines) override {
    DWORD written = 0;
    WriteFile(reports_.get(), lines.data(), static_cast<DWORD>(lines.size()), &written, nullptr);
  }

  std::unique_ptr<KeptTree> start(const Command& command) override {
    try {
      Handle job = create_tree_job(command.marker);
      set_kill_on_close(job, true);
      Handle leader = start_leader(with_replayed_input(command), job, share_console_);
      // The command stays on the console; the keeper must outlive its closing.
      if (share_console_) FreeConsole();
      auto tree = std::make_unique<JobTree>(std::move(job), std::move(leader), command);
      awaited_ = tree->awaited();
      return tree;
    } catch (const std::system_error& error) {
      throw StartFailure{kOwnError, error.what()};
    }
  }

  void release_input() override { replay_.reset(); }

 private:
  Command with_replayed_input(Command command) {
    Stream& input = command.stdio[0];
    if (input.route != Route::kReplay) return command;
    HANDLE end = replay_.emplace(input.path, command.max_log_bytes).commands_end();
    if (end != nullptr) input.pipe = Ends{0, reinterpret_cast<intptr_t>(end)};
    return command;
  }

  // Whoever reads oma's output should not have to wait for a keeper that sits with a survivor.
  static void close_stdio() {
    for (const DWORD which : kStandardHandles) {
      HANDLE handle = GetStdHandle(which);
      if (GetFileType(handle) != FILE_TYPE_PIPE) continue;
      SetStdHandle(which, nullptr);
      CloseHandle(handle);
    }
  }

  Handle end_event_ = create_end_event(identify(GetCurrentProcess()));
  Handle interruption_ = create_event();
  PipeReader requests_;
  Handle reports_;
  bool share_console_;
  std::optional<Replay> replay_;
  std::weak_ptr<const Awaited> awaited_;  // expires with its tree
};

}  // namespace

std::unique_ptr<Platform> Platform::create(int argc, char** argv) {
  const std::vector<std::string> arguments(argv, argv + argc);
  if (is_messenger(arguments)) run_messenger(arguments);
  if (arguments.size() != kArgumentCount) throw std::invalid_argument("this program is started by oma, not by hand");
  return std::make_unique<WindowsPlatform>(arguments);
}

}  // namespace oma
