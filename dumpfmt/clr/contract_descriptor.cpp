#include "dumpfmt/clr/contract_descriptor.hpp"

#include <algorithm>
#include <cstdlib>
#include <nlohmann/json.hpp>

#include "dumpfmt/clr/method_table.hpp"

namespace gcdump {
namespace {

constexpr std::uint32_t kHasNarrowPointers = 2;
constexpr std::uint32_t kMaxDescriptorText = 4 << 20;

struct DescriptorHeader {
  std::array<char, kDescriptorMagic.size()> magic;
  std::uint32_t flags;
  std::uint32_t textSize;
  Address text;
  std::uint32_t pointerCount;
  Address pointers;
};

/// A value may come in a pair with the name of its type.
const nlohmann::json& withoutType(const nlohmann::json& value) {
  return value.is_array() && value.size() == 2 ? value[0] : value;
}

std::uint64_t numberIn(const nlohmann::json& value) {
  if (value.is_string()) return std::strtoull(value.get_ref<const std::string&>().c_str(), nullptr, 0);
  return value.is_number_integer() ? value.get<std::uint64_t>() : 0;
}

}  // namespace

ContractDescriptor::ContractDescriptor(const Memory& memory, Address address) {
  const auto header = memory.read<DescriptorHeader>(address);
  if (!std::ranges::equal(header.magic, kDescriptorMagic) || (header.flags & kHasNarrowPointers) != 0) {
    throw Error("the runtime has no contract descriptor that we can read");
  }
  std::string text(std::min(header.textSize, kMaxDescriptorText), '\0');
  memory.copy(header.text, std::as_writable_bytes(std::span(text)));
  auto root = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (!root.is_object()) throw Error("the runtime's contract descriptor is damaged");

  for (const auto& type : root["types"].items()) {
    for (const auto& field : type.value().items()) {
      values_[type.key() + "." + field.key()] = numberIn(withoutType(field.value()));
    }
  }
  for (const auto& entry : root["globals"].items()) {
    const nlohmann::json& value = withoutType(entry.value());
    if (!value.is_array()) {
      values_[entry.key()] = numberIn(value);
    } else if (value.size() == 1 && numberIn(value[0]) < header.pointerCount) {
      values_[entry.key()] = memory.read<std::uint64_t>(header.pointers + numberIn(value[0]) * kPointerSize);
    }
  }
}

std::optional<std::uint64_t> ContractDescriptor::findOffset(const std::string& type,
                                                            const std::string& field) const {
  return findGlobal(type + "." + field);
}

std::optional<std::uint64_t> ContractDescriptor::findGlobal(const std::string& name) const {
  const auto found = values_.find(name);
  return found != values_.end() ? std::optional(found->second) : std::nullopt;
}

std::uint64_t ContractDescriptor::offset(const std::string& type, const std::string& field) const {
  return global(type + "." + field);
}

std::uint64_t ContractDescriptor::global(const std::string& name) const {
  const auto value = findGlobal(name);
  if (!value) throw Error("this runtime is not supported: its contract descriptor lacks " + name);
  return *value;
}

}  // namespace gcdump
