#pragma once

namespace gcdump {

/// A runtime that was told to load a collector cannot fall back on its built-in one, so this starts the whole
/// program again without the recorder. It does so only under the .NET host, where none of the program's code
/// has run yet. It returns in a native program that embeds the runtime.
void restartUnrecorded(const void* runtimeCode);

}  // namespace gcdump
