#include "keeper/file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "posix/descriptor.h"

namespace oma {
namespace {

// With O_NONBLOCK, a FIFO that was put in the file's place cannot hold the keeper up.
constexpr int kFlags = O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC;

int open_without_links(const std::string& path) {
  const size_t slash = path.rfind('/');
  const Descriptor folder(open(path.substr(0, slash).c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  const int fd = folder ? openat(folder.get(), path.substr(slash + 1).c_str(), kFlags, S_IRUSR | S_IWUSR) : -1;
  if (fd < 0) throw_errno(path);
  return fd;
}

class PosixFile final : public File {
 public:
  explicit PosixFile(const std::string& path) : path_(path), file_(open_without_links(path)) {
    if (!S_ISREG(status().st_mode)) throw_errno(path_, EINVAL);
  }

  [[nodiscard]] uint64_t size() const override { return static_cast<uint64_t>(status().st_size); }
  [[nodiscard]] bool is_deleted() const override { return status().st_nlink == 0; }

  [[nodiscard]] std::string read(uint64_t offset, size_t length) const override {
    std::string bytes(length, '\0');
    const ssize_t count = pread(file_.get(), bytes.data(), length, static_cast<off_t>(offset));
    if (count < 0) throw_errno(path_);
    bytes.resize(static_cast<size_t>(count));
    return bytes;
  }

  void append(std::string_view bytes) override {
    if (!write_all(file_.get(), bytes)) throw_errno(path_);
  }

  void truncate(uint64_t size) override {
    if (ftruncate(file_.get(), static_cast<off_t>(size)) != 0) throw_errno(path_);
  }

 private:
  [[nodiscard]] struct stat status() const {
    struct stat found {};
    if (fstat(file_.get(), &found) != 0) throw_errno(path_);
    return found;
  }

  std::string path_;
  Descriptor file_;
};

}  // namespace

std::unique_ptr<File> File::open(const std::string& path) { return std::make_unique<PosixFile>(path); }

}  // namespace oma
