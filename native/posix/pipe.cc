#include "keeper/pipe.h"

#include "posix/pipe_ends.h"

namespace oma {
namespace {

class PosixPipe final : public OutputPipe {
 public:
  [[nodiscard]] Ends ends() const override { return {ends_.reader.get(), ends_.writer.get()}; }
  void close_commands_end() override { ends_.writer.reset(); }

  size_t read(char* buffer, size_t capacity) override {
    return interruption_.wait_for(ends_.reader.get(), POLLIN) ? read_waiting(buffer, capacity) : 0;
  }

  void interrupt() override { interruption_.raise(); }
  void resume() override { interruption_.clear(); }
  [[nodiscard]] size_t waiting_bytes() const override { return ends_.waiting_bytes(); }

  size_t read_waiting(char* buffer, size_t capacity) override {
    const ssize_t count = ::read(ends_.reader.get(), buffer, capacity);
    if (count > 0) widen_if_flooded(static_cast<size_t>(count));
    return count > 0 ? static_cast<size_t>(count) : 0;
  }

 private:
  // Not from the start, because Linux charges each pipe's capacity to a small allowance of its user.
  void widen_if_flooded([[maybe_unused]] size_t bytes_read) {
#ifdef F_SETPIPE_SZ
    constexpr size_t kUsualCapacity = size_t{64} << 10U;
    constexpr int kFloodCapacity = 1 << 20;
    if (is_wide_ || bytes_read < kUsualCapacity) return;
    is_wide_ = true;
    fcntl(ends_.reader.get(), F_SETPIPE_SZ, kFloodCapacity);
#endif
  }

  PipeEnds ends_;
  Interruption interruption_;
  [[maybe_unused]] bool is_wide_ = false;
};

}  // namespace

std::unique_ptr<OutputPipe> OutputPipe::create() { return std::make_unique<PosixPipe>(); }

}  // namespace oma
