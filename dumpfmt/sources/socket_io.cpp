#include "dumpfmt/sources/socket_io.hpp"

#include <sys/socket.h>

namespace gcdump {
namespace {

template <class Span, class Step>
bool transferAll(Span rest, const Step& step) {
  while (!rest.empty()) {
    errno = 0;
    const ssize_t done = step(rest);
    if (done <= 0 && errno != EINTR) return false;
    if (done > 0) rest = rest.subspan(done);
  }
  return true;
}

}  // namespace

bool sendAll(int socket, Bytes bytes) {
  return transferAll(bytes, [&](Bytes rest) { return send(socket, rest.data(), rest.size(), MSG_NOSIGNAL); });
}

bool receiveAll(int socket, std::span<std::byte> into) {
  return transferAll(into,
                     [&](std::span<std::byte> rest) { return recv(socket, rest.data(), rest.size(), 0); });
}

}  // namespace gcdump
