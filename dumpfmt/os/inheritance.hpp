// What a forked child must give up of its parent's.
#pragma once

#include <initializer_list>

namespace gcdump {

/// Gives every signal its default action, and unblocks it.
void dropSignalHandlers();

/// Closes all other descriptors, the standard streams too.
void closeFilesExcept(std::initializer_list<int> kept);

}  // namespace gcdump
