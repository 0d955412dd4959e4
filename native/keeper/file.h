#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace oma {

// A regular file that the keeper writes. Everything here throws std::system_error, which names the path.
class File {
 public:
  // Makes the file if it is missing, for its owner alone. A symbolic link is refused, in its folder's place too.
  static std::unique_ptr<File> open(const std::string& path);

  virtual ~File() = default;
  [[nodiscard]] virtual uint64_t size() const = 0;
  [[nodiscard]] virtual bool is_deleted() const = 0;
  // Shorter than `length` at the end of the file.
  [[nodiscard]] virtual std::string read(uint64_t offset, size_t length) const = 0;
  // Several processes may append to one file at once.
  virtual void append(std::string_view bytes) = 0;
  virtual void truncate(uint64_t size) = 0;
};

}  // namespace oma
