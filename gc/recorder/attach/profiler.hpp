// The profiler as which the runtime loads the recorder. It asks only to be notified, so another may be there.
#pragma once

namespace gcdump {

/// A COM class factory. It and its profiler have no state, and claim every interface. Throws std::bad_alloc.
void* profilerFactory();

}  // namespace gcdump
