#include "keeper/pipe.h"

#include <atomic>

#include "windows/win32.h"

namespace oma {
namespace {

constexpr DWORD kCapacity = 64U << 10U;

class WindowsPipe final : public OutputPipe {
 public:
  WindowsPipe() {
    HANDLE reader = nullptr;
    HANDLE writer = nullptr;
    if (CreatePipe(&reader, &writer, nullptr, kCapacity) == FALSE) throw_last_error("CreatePipe");
    reader_.reset(reader);
    writer_.reset(writer);
  }

  [[nodiscard]] Ends ends() const override {
    return {reinterpret_cast<intptr_t>(reader_.get()), reinterpret_cast<intptr_t>(writer_.get())};
  }

  void close_commands_end() override { writer_.reset(); }

  size_t read(char* buffer, size_t capacity) override {
    DWORD count = 0;
    // A write of no bytes makes a read succeed with none, and is not the end.
    while (count == 0 && !is_interrupted_) {
      if (ReadFile(reader_.get(), buffer, static_cast<DWORD>(capacity), &count, nullptr) == FALSE) break;
    }
    return count;
  }

  void interrupt() override {
    is_interrupted_ = true;
    CancelIoEx(reader_.get(), nullptr);
  }

  void resume() override { is_interrupted_ = false; }

  [[nodiscard]] size_t waiting_bytes() const override {
    DWORD count = 0;
    return PeekNamedPipe(reader_.get(), nullptr, 0, nullptr, &count, nullptr) == FALSE ? 0 : count;
  }

  size_t read_waiting(char* buffer, size_t capacity) override {
    DWORD count = 0;
    while (count == 0 && waiting_bytes() > 0) {
      ReadFile(reader_.get(), buffer, static_cast<DWORD>(capacity), &count, nullptr);
    }
    return count;
  }

 private:
  Handle reader_;
  Handle writer_;
  std::atomic<bool> is_interrupted_ = false;
};

}  // namespace

std::unique_ptr<OutputPipe> OutputPipe::create() { return std::make_unique<WindowsPipe>(); }

}  // namespace oma
