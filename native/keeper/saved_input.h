#pragma once

#include <cstdlib>
#include <memory>
#include <string>
#include <system_error>

#include "keeper/file.h"

namespace oma {

// What the attempts of one command have taken from oma's stdin. Only `add` does not throw std::system_error.
class SavedInput {
 public:
  SavedInput(const std::string& path, uint64_t max_bytes) : file_(File::open(path)), max_bytes_(max_bytes) {}

  // For a stdin that is a file, only the place at which the first attempt began is saved.
  int64_t first_position(int64_t current) {
    constexpr size_t kLongestNumber = 20;
    const std::string first = file_->read(0, kLongestNumber);
    if (first.empty()) file_->append(std::to_string(current));
    return first.empty() ? current : std::strtoll(first.c_str(), nullptr, 10);
  }

  // Hands all that was saved to `give`, piece by piece. False as soon as `give` is.
  template <typename Give>
  bool replay(size_t piece_bytes, Give give) const {
    for (uint64_t offset = 0; offset < file_->size(); offset += piece_bytes) {
      if (!give(file_->read(offset, piece_bytes))) return false;
    }
    return true;
  }

  // A file that is longer than the bound tells oma that the input cannot be given again.
  void add(std::string_view bytes) {
    try {
      if (!has_failed_ && file_->size() <= max_bytes_) file_->append(bytes);
    } catch (const std::system_error&) {
      mark_incomplete();
    }
  }

 private:
  void mark_incomplete() {
    has_failed_ = true;
    try {
      file_->truncate(max_bytes_ + 1);  // which takes no room on a full disk
    } catch (const std::system_error&) {
      return;  // The journal is on the same disk, and without it no retry is admitted.
    }
  }

  std::unique_ptr<File> file_;
  uint64_t max_bytes_;
  bool has_failed_ = false;
};

}  // namespace oma
