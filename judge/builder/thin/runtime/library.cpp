// Operators, by way of the real torch::Library.
#include <torch/library.h>

#include <cstring>

#include "bridge.h"
#include "judge_thin/library.h"

namespace judge_thin::library {
namespace {

torch::jit::Stack& stack(void* real) { return *static_cast<torch::jit::Stack*>(real); }
torch::Library& library(void* real) { return *static_cast<torch::Library*>(real); }

std::optional<c10::DispatchKey> real_key(std::optional<DispatchKey> key) {
#define EACH(name) if (key == DispatchKey::name) return c10::DispatchKey::name;
  JUDGE_THIN_DISPATCH_KEYS(EACH)
#undef EACH
  return std::nullopt;
}

struct Boxed : c10::OperatorKernel {
  explicit Boxed(const Kernel& kernel) : kernel(kernel), inferred(torch::jit::parseSchema("f" + kernel.signature)) {}

  void operator()(const c10::OperatorHandle& op, c10::DispatchKeySet, torch::jit::Stack* on) {
    // Torch checks this as it registers a function, and cannot for a boxed one.
    const auto difference = c10::findSchemaDifferences(inferred, op.schema());
    TORCH_CHECK(!difference, "Inferred operator schema for a C++ kernel function doesn't match the expected function schema ",
                c10::toString(op.schema()), ": ", *difference);
    torch::jit::Stack arguments = torch::jit::pop(*on, inferred.arguments().size());
    Operands operands{&arguments, on};
    kernel.invoke(kernel.function, operands);
  }

  Kernel kernel;
  c10::FunctionSchema inferred;
};

torch::CppFunction boxed(const Kernel& kernel) { return torch::CppFunction::makeFromBoxedFunctor(std::make_unique<Boxed>(kernel)); }

}  // namespace

bool Operands::is_none(size_t position) const { return stack(arguments)[position].isNone(); }

#define PLAIN(type, reader)                                                                                 \
  void Operands::read(size_t position, type& value) const { value = stack(arguments)[position].reader(); } \
  void Operands::give(const type& value) { stack(results).emplace_back(value); }
PLAIN(int64_t, toInt) PLAIN(double, toDouble) PLAIN(bool, toBool) PLAIN(std::string, toStringRef)
PLAIN(std::vector<int64_t>, toIntVector)

void Operands::read(size_t position, aten::Tensor& value) const { value = wrap(stack(arguments)[position].toTensor()); }
void Operands::give(const aten::Tensor& value) { stack(results).emplace_back(unwrap(value)); }
void Operands::read(size_t position, std::vector<aten::Tensor>& value) const {
  for (const at::Tensor& tensor : stack(arguments)[position].toTensorVector()) value.push_back(wrap(tensor));
}
void Operands::give(const std::vector<aten::Tensor>& value) { stack(results).emplace_back(unwrap(aten::TensorList(value))); }

Library::Library(Kind kind, const char* space, std::optional<DispatchKey> key, void (*fill)(Library&), const char* file, int line) {
  const auto real_kind = kind == DEF ? torch::Library::DEF : kind == IMPL ? torch::Library::IMPL : torch::Library::FRAGMENT;
  real_ = new torch::Library(real_kind, space, real_key(key), file, line);
  fill(*this);
}

Library& Library::def(const char* schema) { return library(real_).def(schema), *this; }

Library& Library::def(const char* name_or_schema, const Kernel& kernel) {
  const std::string schema = name_or_schema + (std::strchr(name_or_schema, '(') ? "" : kernel.signature);
  return library(real_).def(schema.c_str(), boxed(kernel)), *this;
}

Library& Library::add(const char* name, std::optional<DispatchKey> key, const Kernel& kernel) {
  return library(real_).impl(name, key ? torch::dispatch(*real_key(key), boxed(kernel)) : boxed(kernel)), *this;
}

}  // namespace judge_thin::library
