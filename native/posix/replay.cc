#include "posix/replay.h"

#include <sys/stat.h>

#include <climits>

namespace oma {
namespace {

// So much fits into any pipe that polls as writable.
constexpr size_t kPieceBytes = PIPE_BUF;

}  // namespace

Replay::Replay(const std::string& path, uint64_t max_bytes) : saved_(path, max_bytes) {
  struct stat input {};
  if (fstat(input_.get(), &input) != 0) throw_errno("stdin");
  if (S_ISREG(input.st_mode)) {
    lseek(input_.get(), saved_.first_position(lseek(input_.get(), 0, SEEK_CUR)), SEEK_SET);
    return;
  }
  feeder_ = std::thread(&Replay::feed, this);
}

Replay::~Replay() {
  interruption_.raise();
  if (feeder_.joinable()) feeder_.join();
}

void Replay::feed() {
  auto pass_next = &Replay::copy_next;
#ifdef __linux__
  // A pipe of one page polls as writable only when it is empty, which tells `lend_next` that its piece was read.
  if (fcntl(input_.get(), F_GETPIPE_SZ) > 0 && fcntl(feed_.writer.get(), F_SETPIPE_SZ, 1) == getpagesize()) {
    pass_next = &Replay::lend_next;
  }
#endif
  bool goes_on = false;
  try {
    goes_on = saved_.replay(kPieceBytes, [this](std::string_view bytes) { return give(bytes); });
  } catch (const std::system_error&) {
    return;  // The pipe stays open: a command that saw it end would take part of its input for all of it.
  }
  while (goes_on && interruption_.wait_for(input_.get(), POLLIN)) goes_on = (this->*pass_next)();
  feed_.writer.reset();
}

bool Replay::give(std::string_view bytes) {
  return interruption_.wait_for(feed_.writer.get(), POLLOUT) && write_all(feed_.writer.get(), bytes);
}

#ifdef __linux__
// Takes from the input only what the command has read, so that a `while read` loop around oma keeps its lines.
bool Replay::lend_next() {
  if (!interruption_.wait_for(feed_.writer.get(), POLLOUT)) return false;
  const ssize_t lent = tee(input_.get(), feed_.writer.get(), kPieceBytes, SPLICE_F_NONBLOCK);
  if (lent <= 0) return lent < 0 && errno == EAGAIN;
  const bool goes_on = interruption_.wait_for(feed_.writer.get(), POLLOUT);
  char piece[kPieceBytes];
  const ssize_t count = read(input_.get(), piece, static_cast<size_t>(lent) - feed_.waiting_bytes());
  if (count > 0) saved_.add({piece, static_cast<size_t>(count)});
  return goes_on;
}
#endif

bool Replay::copy_next() {
  char piece[kPieceBytes];
  const ssize_t count = read(input_.get(), piece, sizeof piece);
  if (count <= 0) return count < 0 && errno == EAGAIN;
  saved_.add({piece, static_cast<size_t>(count)});
  return give({piece, static_cast<size_t>(count)});
}

}  // namespace oma
