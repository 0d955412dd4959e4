// Whole-file locks that the OS releases when their holder dies.
#pragma once

namespace oma {

// `fd` is a descriptor from node:fs. Never waits. Throws std::system_error unless another holder is the cause.
bool try_lock(int fd, bool shared);
void unlock(int fd);

}  // namespace oma
