#include "posix/replay.h"

#include <sys/stat.h>

#include <climits>
#include <cstdlib>

namespace oma {
namespace {

// So much fits into any pipe that polls as writable.
constexpr size_t kPieceBytes = PIPE_BUF;
constexpr size_t kLongestNumber = 20;

}  // namespace

Replay::Replay(const std::string& path, uint64_t max_bytes) : saved_(File::open(path)), max_bytes_(max_bytes) {
  struct stat input {};
  if (fstat(input_.get(), &input) != 0) throw_errno("stdin");
  if (S_ISREG(input.st_mode)) {
    wind_back(lseek(input_.get(), 0, SEEK_CUR));
    return;
  }
  feed_.emplace();
  feeder_ = std::thread(&Replay::feed, this);
}

Replay::~Replay() {
  interruption_.raise();
  if (feeder_.joinable()) feeder_.join();
}

// For a file, only the place at which the first attempt began is saved.
void Replay::wind_back(off_t position) {
  const std::string first = saved_->read(0, kLongestNumber);
  if (first.empty()) {
    saved_->append(std::to_string(position));
  } else {
    lseek(input_.get(), std::strtoll(first.c_str(), nullptr, 10), SEEK_SET);
  }
}

void Replay::feed() {
#ifdef __linux__
  // A pipe of one page polls as writable only when it is empty, which tells `lend_next` that its piece was read.
  const bool can_lend =
      fcntl(input_.get(), F_GETPIPE_SZ) > 0 && fcntl(feed_->writer.get(), F_SETPIPE_SZ, 1) == getpagesize();
#else
  const bool can_lend = false;
#endif
  bool goes_on = true;
  try {
    for (uint64_t offset = 0; goes_on && offset < saved_->size(); offset += kPieceBytes) {
      goes_on = give(saved_->read(offset, kPieceBytes));
    }
  } catch (const std::system_error&) {
    return;  // The pipe stays open: a command that saw it end would take part of its input for all of it.
  }
  while (goes_on && interruption_.wait_for(input_.get(), POLLIN)) goes_on = can_lend ? lend_next() : copy_next();
  feed_->writer.reset();
}

bool Replay::give(std::string_view bytes) {
  return interruption_.wait_for(feed_->writer.get(), POLLOUT) && write_all(feed_->writer.get(), bytes);
}

// Takes from the input only what the command has read, so that a `while read` loop around oma keeps its lines.
bool Replay::lend_next() {
#ifdef __linux__
  if (!interruption_.wait_for(feed_->writer.get(), POLLOUT)) return false;
  const ssize_t lent = tee(input_.get(), feed_->writer.get(), kPieceBytes, SPLICE_F_NONBLOCK);
  if (lent <= 0) return lent < 0 && errno == EAGAIN;
  const bool goes_on = interruption_.wait_for(feed_->writer.get(), POLLOUT);
  char piece[kPieceBytes];
  const ssize_t count = read(input_.get(), piece, static_cast<size_t>(lent) - feed_->waiting_bytes());
  if (count > 0) save({piece, static_cast<size_t>(count)});
  return goes_on;
#else
  return false;
#endif
}

bool Replay::copy_next() {
  char piece[kPieceBytes];
  const ssize_t count = read(input_.get(), piece, sizeof piece);
  if (count <= 0) return count < 0 && errno == EAGAIN;
  save({piece, static_cast<size_t>(count)});
  return give({piece, static_cast<size_t>(count)});
}

// A file that is longer than the bound tells oma that the input cannot be given again.
void Replay::save(std::string_view bytes) {
  try {
    try {
      if (saved_->size() <= max_bytes_) saved_->append(bytes);
    } catch (const std::system_error&) {
      saved_->truncate(max_bytes_ + 1);  // which takes no room on a full disk
    }
  } catch (const std::system_error&) {
    max_bytes_ = 0;  // This attempt still gets all of its input.
  }
}

}  // namespace oma
