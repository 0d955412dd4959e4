#include "os/keeper_link.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <climits>
#include <list>

#include "posix/descriptor.h"
#include "posix/passing.h"
#include "posix/spawn.h"

namespace oma {
namespace {

constexpr timeval kSendTimeout{1, 0};

class SocketLink final : public KeeperLink {
 public:
  SocketLink(int socket, const KeeperOptions& options, int keepers_end) : socket_(socket) {
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &kSendTimeout, sizeof kSendTimeout);

    Spawner spawner;
    spawner.block_signals();  // from its first instruction, so that no Ctrl-C can slip in
    spawner.pass_nothing_else();
    if (!options.share_terminal) spawner.use_new_session();
    for (const int fd : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO, keepers_end}) pass_as_is(spawner, fd);
    for (const int fd : options.descriptors) pass_as_is(spawner, fd);

    const std::vector<std::string> arguments{"oma-keeper", std::to_string(keepers_end),
                                             options.share_terminal ? "terminal" : "session"};
    char* const no_environment[] = {nullptr};
    if (const int error = spawner.spawn(identity_.pid, options.path, arguments, no_environment)) {
      throw_errno(options.path, error);
    }
    copies_.clear();
    if (const auto process = read_process(identity_.pid)) identity_ = process->identity;
  }

  [[nodiscard]] Identity identity() const override { return identity_; }

  bool send(std::string_view bytes) override { return write_all(socket_.get(), bytes); }

  std::string receive() override {
    std::string bytes = receive_with_descriptors(socket_.get(), output_pipes_);
    // By PID: waiting for any child would steal libuv's.
    while (bytes.empty() && waitpid(identity_.pid, nullptr, 0) < 0 && errno == EINTR) {
    }
    return bytes;
  }

  void hang_up() override { shutdown(socket_.get(), SHUT_WR); }

 private:
  // Through a copy: dup2(fd, fd) clears close-on-exec only from glibc 2.29 on.
  void pass_as_is(Spawner& spawner, int fd) {
    const Descriptor& copy = copies_.emplace_back(fcntl(fd, F_DUPFD_CLOEXEC, 0));
    if (!copy) throw_errno("dup");
    spawner.pass(copy.get(), fd);
  }

  Descriptor socket_;
  Identity identity_;
  std::list<Descriptor> copies_;
  std::list<Descriptor> output_pipes_;  // never read; PosixPlatform says why they are held
};

}  // namespace

std::unique_ptr<KeeperLink> KeeperLink::start(const KeeperOptions& options) {
  int ends[2];
#ifdef SOCK_CLOEXEC
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0) throw_errno("socketpair");
#else
  if (socketpair(AF_UNIX, SOCK_STREAM, 0, ends) != 0) throw_errno("socketpair");
  for (const int fd : ends) fcntl(fd, F_SETFD, FD_CLOEXEC);
#endif
#ifdef __APPLE__
  // A request should fit whole. The default is 8 KB, and a keeper that macOS is still vetting reads nothing.
  constexpr int kBufferBytes = 2 * ARG_MAX;
  setsockopt(ends[0], SOL_SOCKET, SO_SNDBUF, &kBufferBytes, sizeof kBufferBytes);
  setsockopt(ends[1], SOL_SOCKET, SO_RCVBUF, &kBufferBytes, sizeof kBufferBytes);
#endif
  const Descriptor keepers_end(ends[1]);
  return std::make_unique<SocketLink>(ends[0], options, keepers_end.get());
}

}  // namespace oma
