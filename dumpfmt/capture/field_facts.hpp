// The few field values that are read from objects. Everything that a dump says of values is listed here.
#pragma once

#include <optional>

#include "dumpfmt/capture/object_bytes.hpp"
#include "dumpfmt/clr/type_system.hpp"
#include "dumpfmt/model/object_details.hpp"

namespace gcdump {

/// How to read one fact from the objects of one type.
struct FactProbe {
  enum class Reading : std::uint8_t {
    Number,             ///< A 32-bit integer.
    Difference,         ///< Less the integer at `otherOffset`.
    NumberIfNoPointer,  ///< A word that may also be 0, a mark or a pointer, which give nothing.
    SumOfLockCounts,    ///< The field refers to a ConcurrentDictionary's tables.
    Seconds,            ///< A TimeSpan, if it is positive.
    SecondsBetween,     ///< From the DateTime at `otherOffset` to these ticks, if they are set.
    ZeroIfClear,        ///< A word that gives a value only if it is 0.
    ByteSet,            ///< This and the rest give 1 or nothing.
    ByteClear,
    NumberSet,
    LowBitSet,
  };

  FieldFact fact = FieldFact::Disposed;
  Reading reading = Reading::Number;
  std::uint32_t offset = 0;
  std::uint32_t otherOffset = 0;

  std::optional<std::uint32_t> read(ObjectBytes object, const Memory& memory) const;
};

/// Every probe stays inside the object. Several may give the same fact: the first with a value counts.
std::vector<FactProbe> factProbesOf(TypeSystem& types, const LoadedType& type);

/// The offset of an instance field, if `size` bytes from it lie inside the type's objects.
std::optional<std::uint32_t> offsetOfField(TypeSystem& types, const LoadedType& type, std::string_view name,
                                           std::uint32_t size);

}  // namespace gcdump
