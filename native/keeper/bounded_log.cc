#include "keeper/bounded_log.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

namespace oma {
namespace {

// Below this, the start, the notice and the end would leave no room to write.
constexpr uint64_t kSmallestBound = 1024;
// The end is copied on every drop, so a large log keeps less than its quarter. It then grows again.
constexpr uint64_t kLongestKeptEnd = uint64_t{16} << 20U;
constexpr uint64_t kLineSearchBytes = uint64_t{64} << 10U;
constexpr size_t kCopyBytes = size_t{1} << 20U;
constexpr size_t kGapFileBytes = 64;

}  // namespace

BoundedLog::BoundedLog(const std::string& path, uint64_t max_bytes, std::function<void()> before_drop)
    : path_(path),
      max_bytes_(std::max(max_bytes, kSmallestBound)),
      before_drop_(std::move(before_drop)),
      file_(File::open(path)) {}

void BoundedLog::append(std::string_view bytes) {
  restore_if_deleted();
  while (!bytes.empty()) {
    const uint64_t size = file_->size();
    if (size >= max_bytes_) {
      before_drop_();
      drop_middle();
      continue;
    }
    const uint64_t room = max_bytes_ - size;
    const std::string_view fitting = bytes.substr(0, static_cast<size_t>(std::min<uint64_t>(bytes.size(), room)));
    file_->append(fitting);
    bytes.remove_prefix(fitting.size());
  }
}

void BoundedLog::restore_if_deleted() {
  if (!file_->is_deleted()) return;
  std::unique_ptr<File> copy = File::open(path_);
  if (copy->size() > 0) copy->truncate(0);
  for (uint64_t offset = 0; offset < file_->size(); offset += kCopyBytes) copy->append(file_->read(offset, kCopyBytes));
  file_ = std::move(copy);
}

void BoundedLog::drop_middle() {
  if (!gap_file_) gap_file_ = File::open(path_ + ".gap");
  const uint64_t size = file_->size();
  if (size < max_bytes_) return;  // Somebody has emptied the log meanwhile.
  Gap gap = read_gap();

  const uint64_t end_bytes = std::min(max_bytes_ / 4, kLongestKeptEnd);
  const std::string last = file_->read(size - end_bytes, static_cast<size_t>(end_bytes));
  const size_t first_break = last.find('\n');
  const std::string_view kept = std::string_view(last).substr(first_break < last.size() / 2 ? first_break + 1 : 0);

  gap.dropped += size - kept.size() - gap.end;
  const bool is_mid_line = file_->read(gap.start - 1, 1) != "\n";
  const std::string notice = std::string(is_mid_line ? "\n" : "") + "[oma: " + std::to_string(gap.dropped) +
                             " bytes were dropped here, to keep this log within max_log_mb]\n";
  gap.end = gap.start + notice.size();

  // In this order, a follower that reads the log and then finds the gap unchanged has read no byte that has moved.
  file_->truncate(gap.start);
  gap_file_->truncate(0);
  gap_file_->append(std::to_string(gap.start) + ' ' + std::to_string(gap.end) + ' ' +
                    std::to_string(gap.dropped) + '\n');
  file_->append(notice);
  file_->append(kept);
}

// From the file, because several commands may write to one log in turn. The first gap opens after a whole line.
BoundedLog::Gap BoundedLog::read_gap() const {
  const uint64_t half = max_bytes_ / 2;
  std::string text = gap_file_->read(0, kGapFileBytes);
  char* cursor = text.data();
  Gap gap;
  for (uint64_t* field : {&gap.start, &gap.end, &gap.dropped}) *field = std::strtoull(cursor, &cursor, 10);
  if (gap.start > 0 && gap.start <= half && gap.end > gap.start && gap.end <= half + max_bytes_ / 4) return gap;

  const uint64_t searched = std::min(half / 2, kLineSearchBytes);
  const size_t last_break = file_->read(half - searched, static_cast<size_t>(searched)).rfind('\n');
  const uint64_t start = last_break == std::string::npos ? half : half - searched + last_break + 1;
  return {start, start, 0};
}

}  // namespace oma
