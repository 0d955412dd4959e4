// Bytes on a Unix socket, with up to two descriptors that travel along.
#pragma once

#include <fcntl.h>
#include <sys/socket.h>

#include <algorithm>
#include <cstring>
#include <list>
#include <vector>

#include "posix/descriptor.h"

namespace oma {

// The arguments of sendmsg and recvmsg.
struct Envelope {
  static constexpr size_t kMostDescriptors = 2;

  Envelope(char* bytes, size_t length, size_t descriptors) : content{bytes, length} {
    message.msg_iov = &content;
    message.msg_iovlen = 1;
    message.msg_control = control;
    message.msg_controllen = static_cast<socklen_t>(CMSG_SPACE(descriptors * sizeof(int)));
  }

  iovec content;
  alignas(cmsghdr) char control[64] = {};
  msghdr message{};
};

// The bytes go even if the descriptors cannot.
inline void send_with_descriptors(int socket, std::string_view bytes, const std::vector<int>& descriptors) {
  if (const size_t count = std::min(descriptors.size(), Envelope::kMostDescriptors); count > 0) {
    Envelope envelope(const_cast<char*>(bytes.data()), bytes.size(), count);
    auto* header = reinterpret_cast<cmsghdr*>(envelope.control);
    header->cmsg_level = SOL_SOCKET;
    header->cmsg_type = SCM_RIGHTS;
    header->cmsg_len = static_cast<socklen_t>(CMSG_LEN(count * sizeof(int)));
    std::memcpy(CMSG_DATA(header), descriptors.data(), count * sizeof(int));
    const ssize_t sent = sendmsg(socket, &envelope.message, 0);
    if (sent > 0) bytes.remove_prefix(static_cast<size_t>(sent));
  }
  write_all(socket, bytes);
}

// Empty at the end of input, and on an error.
inline std::string receive_with_descriptors(int socket, std::list<Descriptor>& descriptors) {
#ifdef MSG_CMSG_CLOEXEC
  constexpr int kFlags = MSG_CMSG_CLOEXEC;
#else
  constexpr int kFlags = 0;
#endif
  char buffer[16384];
  Envelope envelope(buffer, sizeof buffer, Envelope::kMostDescriptors);
  ssize_t count = 0;
  // macOS refuses a message once if there is no room for its descriptors, and then gives the bytes alone.
  do {
    count = recvmsg(socket, &envelope.message, kFlags);
  } while (count < 0 && (errno == EINTR || errno == EMSGSIZE || errno == EMFILE));
  if (count <= 0) return {};

  const cmsghdr* header = CMSG_FIRSTHDR(&envelope.message);
  const bool has_descriptors = header != nullptr && header->cmsg_type == SCM_RIGHTS;
  for (size_t index = 0; has_descriptors && CMSG_LEN((index + 1) * sizeof(int)) <= header->cmsg_len; index++) {
    int fd = -1;
    std::memcpy(&fd, CMSG_DATA(header) + index * sizeof fd, sizeof fd);
    fcntl(descriptors.emplace_back(fd).get(), F_SETFD, FD_CLOEXEC);
  }
  return {buffer, static_cast<size_t>(count)};
}

}  // namespace oma
