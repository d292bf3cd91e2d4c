#include "cli/launch/host_questions.hpp"

#include <fcntl.h>
#include <sys/un.h>
#include <unistd.h>

#include <filesystem>

#include "dumpfmt/base/interruption.hpp"
#include "dumpfmt/protocol/channel.hpp"

namespace gcdump {

HostQuestions::HostQuestions(std::string folder, std::function<bool(const std::string&)> mayEnd)
    : folder_(std::move(folder)),
      mayEnd_(std::move(mayEnd)),
      listener_(socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0)) {
  // The folder's own path may be too long for an address.
  const Descriptor opened(open(folder_.c_str(), O_PATH | O_CLOEXEC));
  sockaddr_un address{.sun_family = AF_UNIX};
  ("/proc/self/fd/" + std::to_string(opened.get()) + "/judge")
      .copy(address.sun_path, sizeof address.sun_path);
  // Hosts that find nobody to ask only take longer.
  if (bind(listener_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0 &&
      listen(listener_.get(), SOMAXCONN) == 0)
    server_ = std::thread([this] { serve(); });
}

HostQuestions::~HostQuestions() {
  shutdown(listener_.get(), SHUT_RDWR);
  if (server_.joinable()) server_.join();
  unlink((folder_ + "/judge").c_str());
}

void HostQuestions::serve() const {
  constexpr std::chrono::seconds kPatience{5};
  while (true) {
    Descriptor connection(
        uninterrupted([&] { return accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC); }));
    if (!connection.isOpen()) break;
    const Channel host(std::move(connection));
    try {
      const Message question = host.waitUpTo(kPatience) ? host.receive().value_or(Message{}) : Message{};
      if (mayEnd_(folder_ / std::filesystem::path(question.at("recording")).filename()))
        host.send({{"again", "no"}});
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the final judgement reports it.
    }
  }
  // Nobody is to wait for an answer that will not come.
  shutdown(listener_.get(), SHUT_RDWR);
}

}  // namespace gcdump
