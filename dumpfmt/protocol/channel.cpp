#include "dumpfmt/protocol/channel.hpp"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>

#include "dumpfmt/base/interruption.hpp"
#include "dumpfmt/os/procfs.hpp"

namespace gcdump {
namespace {

/// The arguments of sendmsg and recvmsg, with room for one descriptor.
struct Envelope {
  explicit Envelope(std::string& text) : content{text.data(), text.size()} {
    header.msg_iov = &content;
    header.msg_iovlen = 1;
    header.msg_control = attachment.data();
    header.msg_controllen = CMSG_LEN(sizeof(int));
  }

  iovec content;
  msghdr header{};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(int))> attachment{};
};

}  // namespace

std::pair<Channel, Channel> Channel::pair() {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throwSystemError("cannot create a socket");
  }
  return {Channel(Descriptor(ends[0])), Channel(Descriptor(ends[1]))};
}

bool Channel::send(const Message& message, int file) const {
  std::string text;
  for (const auto& [key, value] : message) text.append(key).append("=").append(value).push_back('\0');
  Envelope envelope(text);
  if (file < 0) {
    envelope.header.msg_controllen = 0;
  } else {
    cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header);
    *rights = {.cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    std::memcpy(CMSG_DATA(rights), &file, sizeof file);
  }
  return uninterrupted(
             [&] { return sendmsg(socket_.get(), &envelope.header, MSG_NOSIGNAL | MSG_DONTWAIT); }) >= 0;
}

bool Channel::waitUpTo(std::chrono::milliseconds limit) const {
  pollfd watch{.fd = socket_.get(), .events = POLLIN};
  return uninterrupted([&] { return poll(&watch, 1, std::clamp<std::int64_t>(limit.count(), 0, INT_MAX)); }) >
         0;
}

std::optional<Message> Channel::receive(Descriptor* file) const {
  std::string text(kMaxMessageBytes, '\0');
  Envelope envelope(text);
  ssize_t size = 0;
  // A peer that left without reading is reported first, though its last words are still there.
  do {
    size = recvmsg(socket_.get(), &envelope.header, MSG_CMSG_CLOEXEC);
  } while (size < 0 && (errno == EINTR || errno == ECONNRESET));
  if (size < 0) return std::nullopt;

  if (const cmsghdr* rights = CMSG_FIRSTHDR(&envelope.header); rights && rights->cmsg_type == SCM_RIGHTS) {
    int number = -1;
    std::memcpy(&number, CMSG_DATA(rights), sizeof number);
    Descriptor received(number);
    if (file != nullptr) *file = std::move(received);
  }
  if (size == 0) return std::nullopt;
  Message message;
  for (const std::string& entry : splitText({text.data(), static_cast<std::size_t>(size)}, '\0')) {
    const auto equals = entry.find('=');
    if (equals != std::string::npos) message[entry.substr(0, equals)] = entry.substr(equals + 1);
  }
  return message;
}

bool Channel::hasPeerGone() const {
  pollfd watch{.fd = socket_.get()};
  return poll(&watch, 1, 0) > 0;
}

ucred Channel::peer() const {
  ucred credentials{};
  socklen_t size = sizeof credentials;
  if (getsockopt(socket_.get(), SOL_SOCKET, SO_PEERCRED, &credentials, &size) != 0) {
    throwSystemError("cannot identify the other end of a socket");
  }
  return credentials;
}

}  // namespace gcdump
