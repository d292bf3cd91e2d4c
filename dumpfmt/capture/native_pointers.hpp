// The words of objects that may point into malloc's chunks.
#pragma once

#include "dumpfmt/capture/shapes.hpp"

namespace gcdump {

namespace native {
class Ownership;
}

/// For TypeShape::plainOffsets, of a shape that is otherwise complete.
std::vector<std::uint32_t> plainOffsetsOf(const TypeShape& shape);

/// Shows `ownership` those words of an object. For any number of threads.
void showPlainWords(const TypeShape& shape, Address address, ObjectBytes object, const Memory& memory,
                    native::Ownership& ownership);

}  // namespace gcdump
