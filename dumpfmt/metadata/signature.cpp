#include "dumpfmt/metadata/signature.hpp"

namespace gcdump::metadata {
namespace {

constexpr std::uint8_t kHasThis = 0x20;
constexpr std::uint8_t kIsGenericMethod = 0x10;

/// The names of the element types from Void to R8.
constexpr std::array kPrimitiveNames = {"Void",  "Boolean", "Char",  "SByte",  "Byte",   "Int16", "UInt16",
                                        "Int32", "UInt32",  "Int64", "UInt64", "Single", "Double"};

// NOLINTBEGIN(misc-no-recursion): types nest, and kMaxTypeDepth bounds them.
class SignatureParser {
 public:
  SignatureParser(const Definitions& module, Bytes signature, TypeArguments context)
      : module_(module), cursor_(signature, "a signature"), context_(context) {}

  ElementType code() { return cursor_.read<ElementType>(); }

  Token token() {
    constexpr std::array kTables = {Table::TypeDef, Table::TypeRef, Table::TypeSpec, Table::Unused};
    const std::uint32_t coded = readCompressed(cursor_);
    return makeToken(kTables[coded & 3], coded >> 2);
  }

  TypeNamePtr type() {
    if (++depth_ > kMaxTypeDepth) cursor_.fail("nests too deeply");
    TypeNamePtr name = typeFor(code());
    --depth_;
    return name;
  }

  MethodSignature method() {
    const auto convention = cursor_.read<std::uint8_t>();
    if ((convention & kIsGenericMethod) != 0) readCompressed(cursor_);
    std::uint32_t count = readCompressed(cursor_);
    MethodSignature signature{.hasThis = (convention & kHasThis) != 0};
    signature.returnsValue = type()->text != "System.Void";
    for (; count > 0; --count) signature.parameters.push_back(type()->text);
    return signature;
  }

 private:
  TypeNamePtr typeFor(ElementType element) {
    switch (element) {
      case ElementType::String:
        return namePlain("System.String", Semantics::Reference);
      case ElementType::Object:
        return namePlain("System.Object", Semantics::Reference);
      case ElementType::IntPtr:
        return namePlain("System.IntPtr", Semantics::Value);
      case ElementType::UIntPtr:
        return namePlain("System.UIntPtr", Semantics::Value);
      case ElementType::TypedByRef:
        return namePlain("System.TypedReference", Semantics::Value);
      case ElementType::Pointer:
      case ElementType::ByRef:
        return namePointer(*type(), element == ElementType::Pointer ? '*' : '&');
      case ElementType::ValueType:
      case ElementType::Class:
        return nameDefinition(module_.nestedNames(token()), {}, semanticsOf(element));
      case ElementType::GenericInstance:
        return instance();
      case ElementType::Vector:
        return nameArray(*type(), 0);
      case ElementType::Array:
        return array();
      case ElementType::Variable:
      case ElementType::MethodVariable:
        return variable(element == ElementType::Variable ? context_ : TypeArguments{});
      case ElementType::FunctionPointer:
        method();
        return nameFunctionPointer();
      case ElementType::RequiredModifier:
      case ElementType::OptionalModifier:
        token();
        return type();
      case ElementType::Sentinel:
      case ElementType::Pinned:
        return type();
      default:
        if (element == ElementType::End || element > ElementType::R8) cursor_.fail("has an unknown type");
        return namePlain(std::string("System.") + kPrimitiveNames[raw(element) - 1], Semantics::Value);
    }
  }

  static Semantics semanticsOf(ElementType element) {
    return element == ElementType::ValueType ? Semantics::Value : Semantics::Reference;
  }

  TypeNamePtr instance() {
    const Semantics semantics = semanticsOf(code());
    const Token definition = token();
    std::vector<TypeNamePtr> arguments;
    for (auto count = readCompressed(cursor_); count > 0; --count) arguments.push_back(type());
    return nameDefinition(module_.nestedNames(definition), std::move(arguments), semantics);
  }

  TypeNamePtr array() {
    const TypeNamePtr element = type();
    const std::uint32_t rank = readCompressed(cursor_);
    for (auto sizes = readCompressed(cursor_); sizes > 0; --sizes) readCompressed(cursor_);
    for (auto bounds = readCompressed(cursor_); bounds > 0; --bounds) readCompressed(cursor_);
    return nameArray(*element, rank);
  }

  TypeNamePtr variable(TypeArguments known) {
    const std::uint32_t index = readCompressed(cursor_);
    if (index < known.size()) return known[index];
    return namePlain(std::string("T").append(std::to_string(index)), Semantics::Reference);
  }

  const Definitions& module_;
  Cursor cursor_;
  TypeArguments context_;
  int depth_ = 0;
};
// NOLINTEND(misc-no-recursion)

TypeNamePtr readType(const Definitions& module, Bytes signature, TypeArguments context) {
  try {
    return SignatureParser(module, signature, context).type();
  } catch (const Error&) {
    return nameUnknown();
  }
}

}  // namespace

TypeNamePtr readFieldType(const Definitions& module, Token field, TypeArguments context) {
  const Bytes signature = module.blob(field, kFieldSignature);
  return signature.empty() ? nameUnknown() : readType(module, signature.subspan(1), context);
}

TypeNamePtr readTypeToken(const Definitions& module, Token type, TypeArguments context) {
  if (tableOf(type) == Table::TypeSpec)
    return readType(module, module.blob(type, kTypeSpecSignature), context);
  return nameDefinition(module.nestedNames(type), {}, Semantics::Reference);
}

std::optional<MethodSignature> readMethodSignature(const Definitions& module, Bytes signature,
                                                   TypeArguments context) {
  try {
    return SignatureParser(module, signature, context).method();
  } catch (const Error&) {
    return std::nullopt;
  }
}

Token genericDefinitionOf(const Definitions& module, Token type) {
  if (tableOf(type) != Table::TypeSpec) return type;
  try {
    SignatureParser parser(module, module.blob(type, kTypeSpecSignature), {});
    if (parser.code() != ElementType::GenericInstance) return type;
    parser.code();
    return parser.token();
  } catch (const Error&) {
    return type;
  }
}

}  // namespace gcdump::metadata
