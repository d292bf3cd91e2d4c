#include "analyzer/code/disassembly.hpp"

#include <capstone/capstone.h>

#include <algorithm>
#include <charconv>

#include "dumpfmt/base/error.hpp"

namespace gcdump {
namespace {

class Decoder {
 public:
  explicit Decoder(Cpu cpu) {
    const cs_err status = cpu == Cpu::Arm64 ? cs_open(CS_ARCH_ARM64, CS_MODE_LITTLE_ENDIAN, &handle_)
                                            : cs_open(CS_ARCH_X86, CS_MODE_64, &handle_);
    if (status != CS_ERR_OK)
      throw Error(std::string("Capstone cannot decode this code: ") + cs_strerror(status));
    instruction_ = cs_malloc(handle_);
  }
  Decoder(const Decoder&) = delete;
  Decoder& operator=(const Decoder&) = delete;
  ~Decoder() {
    cs_free(instruction_, 1);
    cs_close(&handle_);
  }

  std::vector<NativeInstruction> decode(std::span<const std::uint8_t> code, Address address) {
    std::vector<NativeInstruction> instructions;
    const std::uint8_t* next = code.data();
    std::size_t left = code.size();
    for (std::uint64_t at = raw(address); cs_disasm_iter(handle_, &next, &left, &at, instruction_);) {
      std::string text = instruction_->mnemonic;
      if (instruction_->op_str[0] != '\0') text.append(" ").append(instruction_->op_str);
      instructions.push_back({Address{instruction_->address}, std::move(text)});
    }
    return instructions;
  }

 private:
  csh handle_ = 0;
  cs_insn* instruction_ = nullptr;
};

/// Up to the first return that no earlier jump passes.
std::vector<NativeInstruction> firstFunction(std::vector<NativeInstruction> instructions) {
  std::vector<NativeInstruction> function;
  std::uint64_t furthest = 0;
  for (NativeInstruction& instruction : instructions) {
    if (instruction.text.starts_with("nop") || instruction.text == "int3") continue;
    const auto& [address, text] = function.emplace_back(std::move(instruction));
    if (const std::size_t number = text.find(" 0x"); text.starts_with('j') && number != std::string::npos) {
      std::uint64_t target = 0;
      std::from_chars(&text[number + 3], text.data() + text.size(), target, 16);
      furthest = std::max(furthest, target);
    }
    if (text.ends_with("ret") && raw(address) >= furthest) break;
  }
  return function;
}

std::string describeBarrier(const WriteBarrier& barrier, bool checksRange) {
  std::string text = "marks every store";
  if (checksRange) text = "checks the young generations' range";
  if (barrier.isRegionAware) text = "region-aware";
  text += barrier.marksBits ? ", one bit per 256 bytes" : ", one byte per 2 KB";
  return barrier.watchesWrites ? text + ", with write watch" : text;
}

}  // namespace

std::vector<NativeInstruction> disassemble(std::span<const std::uint8_t> code, Address address, Cpu cpu) {
  return Decoder(cpu).decode(code, address);
}

// Each kind is known by its shifts: by 11 to a card byte, by 12 to a watched page, and by others to a region.
WriteBarrier recogniseWriteBarrier(std::span<const std::uint8_t> code, Address address) {
  WriteBarrier barrier{.instructions = firstFunction(disassemble(code, address, Cpu::X64))};
  const auto has = [&](std::string_view start, std::string_view end = "") {
    return std::ranges::any_of(barrier.instructions, [&](const NativeInstruction& instruction) {
      return instruction.text.starts_with(start) && instruction.text.ends_with(end);
    });
  };
  if (!has("mov qword ptr [rdi], rsi") || !has("shr", ", 0xb")) return barrier;
  barrier.isRegionAware = has("shr rsi");
  barrier.marksBits = has("lock or");
  barrier.watchesWrites = has("shr", ", 0xc");
  barrier.description = describeBarrier(barrier, has("cmp rsi"));
  return barrier;
}

}  // namespace gcdump
