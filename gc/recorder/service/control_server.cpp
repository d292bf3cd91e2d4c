#include "gc/recorder/service/control_server.hpp"

#include <unistd.h>

#include "gc/system/host.hpp"

namespace gcdump {
namespace {

constexpr int kMaxClients = 32;
constexpr std::chrono::seconds kRequestLimit{30};

}  // namespace

ControlServer::ControlServer(const std::string& folder, SocketName name, Handlers handlers)
    : folder_(folder),
      name_(std::move(name)),
      handlers_(std::move(handlers)),
      listener_(folder_.listen(name_)) {
  try {
    listening_ = startQuietThread("gcdump-listen", [this] { acceptUntilStopped(); });
  } catch (const Error&) {
    removeSocket();
    throw;
  }
}

void ControlServer::stop() {
  removeSocket();
  shutdown(listener_.get(), SHUT_RDWR);
  // At the limit of threads, the one that listens serves too.
  listening_.get_id() == std::this_thread::get_id() ? listening_.detach() : listening_.join();
  listener_ = {};
  const std::lock_guard lock(folderMutex_);
  folder_ = SocketFolder("");
}

void ControlServer::removeSocket() const {
  const std::lock_guard lock(folderMutex_);
  folder_.remove(name_);
}

void ControlServer::acceptUntilStopped() {
  folder_.sweep();
  while (true) {
    Descriptor connection(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
    if (!connection.isOpen()) {
      // A program that closes descriptors it does not own ends the service. Running out of them passes.
      if (errno == EBADF || errno == ENOTSOCK || errno == EINVAL) return;
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
      continue;
    }
    const auto client = std::make_shared<Channel>(std::move(connection));
    try {
      admit(client);
    } catch (const std::exception& error) {
      client->send(failureMessage(causeOf(error)));
    }
  }
}

void ControlServer::admit(const std::shared_ptr<Channel>& client) {
  const uid_t user = client->peer().uid;
  if (user != 0 && user != geteuid()) throw Error("only its own user or root may ask it for a dump");
  if (clients_ >= kMaxClients) throw Error("too many requests are waiting for it already");
  if (!client->send(toMessage(handlers_.status()))) return;

  ++clients_;
  const std::shared_ptr<void> seat(nullptr, [this](void*) { --clients_; });
  try {
    startQuietThread("gcdump-serve", [this, client, seat] { serve(*client); }).detach();
  } catch (const Error&) {
    // At the limit of threads, others have to wait.
    serve(*client);
  }
}

void ControlServer::serve(const Channel& client) const {
  Descriptor file;
  const auto request = client.waitUpTo(kRequestLimit) ? client.receive(&file) : std::nullopt;
  if (!request) return;
  try {
    if (request->contains(kOrderKey)) {
      handlers_.obey(*request, client);
      client.send(toMessage(handlers_.status()));
      return;
    }
    if (!file.isOpen()) throw Error("the request came without a file to write to");
    client.send(
        toMessage(handlers_.takeSnapshot(fromMessage<SnapshotRequest>(*request), file.get(), client)));
  } catch (const NeedsPause& error) {
    client.send({{kFailureKey, error.what()}, {kNeedsPauseKey, "1"}});
  } catch (const std::exception& error) {
    client.send(failureMessage(causeOf(error)));
  }
}

}  // namespace gcdump
