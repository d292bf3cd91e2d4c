#pragma once

namespace gcdump {

/// A runtime that was told to load a collector cannot fall back on its built-in one, so this starts the whole
/// program again without that order. It does so only under the .NET host, where none of the program's code
/// has run yet. It returns in a native program that embeds the runtime.
void restartOnBuiltInCollector(const void* runtimeCode);

}  // namespace gcdump
