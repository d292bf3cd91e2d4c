// Whole transfers over a stream socket. Both return false if the peer is gone or the socket's time limit
// passed.
#pragma once

#include <span>

#include "dumpfmt/base/cursor.hpp"

namespace gcdump {

bool sendAll(int socket, Bytes bytes);
bool receiveAll(int socket, std::span<std::byte> into);

}  // namespace gcdump
