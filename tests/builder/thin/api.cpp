// Uses each hand-written part of the thin API. test_parity.py builds it both ways and compares.
#include <ATen/AccumulateType.h>
#include <ATen/OpMathType.h>
#include <torch/extension.h>

using torch::Tensor;
using namespace torch::indexing;
using Sizes = std::vector<int64_t>;

#define ON_TENSOR(...) m.def("x: " #__VA_ARGS__, [](Tensor x) { return __VA_ARGS__; });
#define TEXT(...) ON_TENSOR(c10::str(__VA_ARGS__))
#define AFTER(...) m.def("x: " #__VA_ARGS__, [](Tensor x) { __VA_ARGS__; return x; });
#define ECHO(...) m.def("echo: " #__VA_ARGS__, [](__VA_ARGS__ value) { return value; });
#define BINARY(op) ON_TENSOR(x op x.flip(-1)) ON_TENSOR(x op 2) ON_TENSOR(2.5 op x)
#define ELEMENT(T) ON_TENSOR(double(x.item<T>())) STORED(T)
#define STORED(T)                                                                              \
  ON_TENSOR(x.numel() ? double(*x.data_ptr<T>()) : 0) ON_TENSOR(x.numel() ? double(*x.const_data_ptr<T>()) : 0) \
  ON_TENSOR(torch::full({1}, T(1))) TEXT(c10::CppTypeToScalarType<T>::value)
#define BODY(SET, ...) m.def("x: " #SET #__VA_ARGS__, [](Tensor x) { \
    return SET(__VA_ARGS__ x.scalar_type(), "name", [&] { return x.numel() ? sizeof(scalar_t) + double(*x.data_ptr<scalar_t>()) : 0; }); });

static Tensor scaled(const Tensor& x, double by, c10::optional<Tensor> plus) { return plus ? x * by + *plus : x * by; }
static Tensor options_of(torch::TensorOptions options) { return torch::ones({2, 1, 2, 2}, options); }

static void properties(py::module_& m) {
  ON_TENSOR(std::make_tuple(x.defined(), Tensor().defined(), x.dim(), x.ndimension(), x.numel(), x.element_size()))
  ON_TENSOR(std::make_tuple(x.itemsize(), x.nbytes(), x.storage_offset(), x.sizes(), x.strides(), x.scalar_type()))
  ON_TENSOR(std::make_tuple(x.is_cuda(), x.is_cpu(), x.is_sparse(), x.is_floating_point(), x.is_complex(), x.is_signed()))
  ON_TENSOR(std::make_tuple(x.requires_grad(), x.is_non_overlapping_and_dense(), x.get_device(), x.layout() == torch::kStrided))
  ON_TENSOR(std::make_tuple(x.data_ptr() == x.const_data_ptr(), x.mutable_data_ptr() == x.data_ptr(), x.is_same(x), x.is_same(x.data())))
  ON_TENSOR(std::make_tuple(x.is_contiguous(), x.is_contiguous(at::MemoryFormat::ChannelsLast), x.type().is_cuda(), x.type().scalarType()))
  ON_TENSOR(x.size(1)) ON_TENSOR(x.size(-1)) ON_TENSOR(x.stride(-2)) ON_TENSOR(Tensor().size(0)) ON_TENSOR(Tensor())
  ON_TENSOR(std::make_tuple(at::numel(x), at::size(x, 0), at::stride(x, 0), at::device_of(x)->str(), at::device_of(Tensor()).has_value()))
  ON_TENSOR(x.clone().zero_()._version()) ON_TENSOR(x.cpu()) ON_TENSOR(x.cuda()) ON_TENSOR(x.conj()) ON_TENSOR(x.contiguous()) ON_TENSOR(x.contiguous(at::MemoryFormat::ChannelsLast))
  TEXT(x.dtype(), x.device(), x.sizes(), x.scalar_type(), x.device().type(), x.suggest_memory_format(), x.sizes().vec(), x)
  TEXT(1, 2L, 3u, 0.5f, 1e-9, true, 'c', "text", std::string("s"), int8_t(65), torch::Scalar(2.5), std::string(x.dtype().name()))
  TEXT(c10::toString(x.scalar_type()), c10::elementSize(x.scalar_type()), x.dtype().itemsize(), c10::isFloatingType(x.scalar_type()),
       c10::isIntegralType(x.scalar_type(), true), c10::promoteTypes(x.scalar_type(), at::kHalf), c10::typeMetaToScalarType(x.dtype()))
  TEXT(x.dtype() == torch::kFloat32, torch::kLong == x.dtype(), x.dtype() != x.dtype(), x.dtype() != at::kHalf, x.device() == torch::kCPU)
  TEXT(torch::kU8, torch::kI8, torch::kI16, torch::kI32, torch::kI64, torch::kF16, torch::kF32, torch::kF64, torch::kUInt8, torch::kInt8,
       torch::kInt16, torch::kInt32, torch::kInt64, torch::kFloat16, torch::kFloat32, torch::kFloat64, torch::kBFloat16, torch::kBool)
  TEXT(torch::Device("cuda:1"), torch::Device(torch::kCUDA).has_index(), +torch::Device("cuda:1").index(), x.device().is_cpu(), x.device().is_cuda())
  TEXT(torch::Device("nonsense")) TEXT(torch::Device(torch::kCUDA, -2))
  TEXT(x.sizes().front(), x.sizes().back(), x.sizes()[0], *x.sizes().rbegin(), x.sizes().empty(), x.sizes().size())
  TEXT(x.sizes().at(2)) TEXT(x.sizes().slice(1)) TEXT(x.sizes().slice(1, 2)) TEXT(at::maybe_wrap_dim(-2, x.dim()))
  TEXT(x.sizes() == x.sizes(), x.sizes() != x.strides(), x.sizes() == Sizes{2, 3}, Sizes{2} != x.sizes(), x.sizes().equals({2, 3}))
}

static void making(py::module_& m) {
  ON_TENSOR(options_of(x.options())) ON_TENSOR(options_of(x.dtype())) ON_TENSOR(options_of(torch::kInt8)) ON_TENSOR(options_of({}))
  ON_TENSOR(options_of(x.device())) ON_TENSOR(options_of(torch::kCPU)) ON_TENSOR(options_of(torch::dtype<double>()))
  ON_TENSOR(options_of(torch::dtype(x.dtype()).device(torch::kCPU, 0).layout(torch::kStrided).pinned_memory(false)))
  ON_TENSOR(options_of(torch::device(x.device()).dtype(torch::kLong))) ON_TENSOR(options_of(torch::layout(torch::kStrided).device("cpu")))
  ON_TENSOR(options_of(x.options().requires_grad(true))) ON_TENSOR(options_of(torch::requires_grad()))
  ON_TENSOR(at::ones({2}, x.options().requires_grad(true))) ON_TENSOR(at::ones_like(x, at::requires_grad()))
  ON_TENSOR(torch::ones_like(x, x.options().memory_format(at::MemoryFormat::Contiguous)))
  ON_TENSOR(torch::ones_like(x, x.options().memory_format(at::MemoryFormat::Contiguous), at::MemoryFormat::Preserve))
  TEXT(x.options().dtype(), x.options().device(), x.options().requires_grad(), torch::TensorOptions().dtype(), torch::TensorOptions().device())
  ON_TENSOR(torch::tensor(3)) ON_TENSOR(torch::tensor(2.5)) ON_TENSOR(torch::tensor({3})) ON_TENSOR(torch::tensor({1, 2}))
  ON_TENSOR(torch::tensor({1.5f, 2.f})) ON_TENSOR(torch::tensor({0.1, 0.2}, torch::kFloat64)) ON_TENSOR(torch::tensor({0.1, 0.2}))
  ON_TENSOR(torch::tensor(std::vector<int>{1, 2})) ON_TENSOR(torch::tensor(x.sizes(), x.options())) ON_TENSOR(torch::tensor({1.5, 2.5}, torch::kInt))
  ON_TENSOR(torch::from_blob(x.data_ptr(), x.sizes(), x.options()).clone()) ON_TENSOR(at::from_blob(x.data_ptr(), x.sizes(), x.options()).clone())
  ON_TENSOR(torch::from_blob(x.data_ptr(), x.sizes(), x.strides(), x.options()).clone())
  ON_TENSOR(at::from_blob(x.data_ptr(), x.sizes(), x.strides(), x.options()).clone())
  ON_TENSOR(x.to(torch::kFloat64)) ON_TENSOR(x.to(torch::kCPU)) ON_TENSOR(x.to("cpu")) ON_TENSOR(x.to(x.dtype())) ON_TENSOR(x.to(x.options()))
  ON_TENSOR(x.to(x.device(), x.dtype())) ON_TENSOR(x.to(torch::kCPU, torch::kInt)) ON_TENSOR(x.toType(at::kHalf)) ON_TENSOR(x.clone().set_requires_grad(true))
}

// Calls whose meaning depends on which overload wins.
static void overloads(py::module_& m) {
  ON_TENSOR(x.var(0)) ON_TENSOR(x.var(false)) ON_TENSOR(x.std(1)) ON_TENSOR(x.var({0}, false, true)) ON_TENSOR(x.var(1, false))
  ON_TENSOR(torch::var(x, 0)) ON_TENSOR(torch::std(x, 1)) ON_TENSOR(torch::var_mean(x, 1)) ON_TENSOR(torch::std_mean(x, 0))
  ON_TENSOR(x.sum(0)) ON_TENSOR(x.sum({0})) ON_TENSOR(x.sum({-2, -1}, true)) ON_TENSOR(x.sum(Sizes{1})) ON_TENSOR(x.sum(torch::kFloat64))
  ON_TENSOR(x.mean(-1, true)) ON_TENSOR(x.max(0)) ON_TENSOR(torch::max(x, x * 2)) ON_TENSOR(x.norm(2, 1)) ON_TENSOR(x.pow(2)) ON_TENSOR(torch::pow(2, x))
  ON_TENSOR(x.view(-1)) ON_TENSOR(x.view({-1, 1})) ON_TENSOR(x.view(torch::kUInt8)) ON_TENSOR(x.squeeze(0)) ON_TENSOR(x.split(1, -1))
  ON_TENSOR(x.clamp(0, c10::nullopt)) ON_TENSOR(x.clamp(c10::nullopt, 0.5)) ON_TENSOR(torch::cat({x, x}, -1)) ON_TENSOR(torch::stack(std::vector<Tensor>{x, x}))
  ON_TENSOR(torch::arange(3)) ON_TENSOR(torch::arange(0, 1, 0.25)) ON_TENSOR(torch::zeros(2)) ON_TENSOR(torch::full({2}, true)) ON_TENSOR(torch::gelu(x, "tanh"))
  ON_TENSOR(torch::conv2d(x, x, {}, 1, 1)) ON_TENSOR(torch::conv2d(x, x, Tensor(), {1, 1}, "valid")) ON_TENSOR(torch::layer_norm(x, {x.size(-1)}))
  BINARY(+) BINARY(-) BINARY(*) BINARY(/) BINARY(%) BINARY(&) BINARY(|) BINARY(^) BINARY(<) BINARY(<=) BINARY(>) BINARY(>=) BINARY(==) BINARY(!=)
  ON_TENSOR(-x) ON_TENSOR(~x) AFTER(x += x.clone()) AFTER(x -= x.flip(-1)) AFTER(x *= x.clone()) AFTER(x /= x.flip(-1))
  AFTER(x += 2) AFTER(x -= 2) AFTER(x *= 2.5) AFTER(x /= 2)
  ON_TENSOR(x[1]) ON_TENSOR(x[-1][0]) ON_TENSOR(x[torch::tensor(1)]) ON_TENSOR(x[torch::Scalar(1)])
  AFTER(x[0] = x[1]) AFTER(x[0] = 7) AFTER(Tensor y = x; y = x * 2) AFTER(Tensor y; y = x; y.zero_()) AFTER(Tensor y = std::move(x); x = y + 1)
  ON_TENSOR(x.index({Slice(), 1})) ON_TENSOR(x.index({"...", Slice(1, None, 2), None})) ON_TENSOR(x.index({Ellipsis, true})) ON_TENSOR(x.index({x > 0}))
  ON_TENSOR(x.index({"nonsense"})) AFTER(x.index_put_({Slice(None, 1)}, 5)) AFTER(x.index_put_({0}, x[1]))
  TEXT(abs(-2.5f), sizeof(exp(1.f)), sizeof(std::exp(at::Half(1))), float(at::Half(0.1f) * at::Half(3)), float(at::BFloat16(0.1f) + 1))
  TEXT(sizeof(at::acc_type<float, false>), sizeof(at::acc_type<float, true>), sizeof(at::acc_type<at::Half, true>), sizeof(at::acc_type<int8_t, true>),
       sizeof(at::acc_type<bool, true>), sizeof(at::opmath_type<at::BFloat16>), sizeof(at::opmath_type<double>))
}

static void elements(py::module_& m) {
  ELEMENT(uint8_t) ELEMENT(int8_t) ELEMENT(int16_t) ELEMENT(int) ELEMENT(int64_t) ELEMENT(at::Half) ELEMENT(float) ELEMENT(double)
  ELEMENT(bool) ELEMENT(at::BFloat16) STORED(uint16_t) STORED(uint32_t) STORED(uint64_t)
  ELEMENT(at::Float8_e4m3fn) ELEMENT(c10::Float8_e5m2)
  ON_TENSOR(x.item()) ON_TENSOR(x.mutable_data_ptr<float>() == x.data<float>())
  TEXT(x.item().toFloat(), x.item().toLong(), x.item().to<double>(), x.item().isFloatingPoint(), x.item().isIntegral(true), x.item().isBoolean())
  TEXT(torch::Scalar(300).toChar()) TEXT(torch::Scalar(), torch::Scalar(5LL))
  AFTER(auto a = x.accessor<float, 2>(); a[1][0] = a[0][1] + a.size(1) + a.stride(0) + *a.data())
  AFTER(auto a = x.packed_accessor32<float, 2>(); a[1][0] = a[0][1] + a.size(1) + a.stride(0) + sizeof(a))
  AFTER(auto a = x.packed_accessor64<float, 2>(); a[1][0] = a[0][1] + *a.data() + sizeof(a))
  ON_TENSOR(x.dim() == 2 && x.numel() ? x.accessor<const float, 2>()[0][1] : 0)
  BODY(AT_DISPATCH_FLOATING_TYPES, ) BODY(AT_DISPATCH_FLOATING_TYPES_AND_HALF, ) BODY(AT_DISPATCH_REDUCED_FLOATING_TYPES, )
  BODY(AT_DISPATCH_INTEGRAL_TYPES, ) BODY(AT_DISPATCH_ALL_TYPES, ) BODY(AT_DISPATCH_FLOATING_TYPES_AND, at::kHalf, )
  BODY(AT_DISPATCH_FLOATING_TYPES_AND2, at::kHalf, at::kBFloat16, ) BODY(AT_DISPATCH_FLOATING_TYPES_AND3, at::kHalf, at::kBFloat16, at::kLong, )
  BODY(AT_DISPATCH_INTEGRAL_TYPES_AND, at::kBool, ) BODY(AT_DISPATCH_ALL_TYPES_AND, at::kBool, ) BODY(AT_DISPATCH_ALL_TYPES_AND2, at::kHalf, at::kBool, )
  BODY(AT_DISPATCH_ALL_TYPES_AND3, at::kHalf, at::kBool, at::kBFloat16, )
  m.def("x: AT_DISPATCH_INDEX_TYPES", [](Tensor x) { return AT_DISPATCH_INDEX_TYPES(x.scalar_type(), "name", [&] { return sizeof(index_t); }); });
}

static void errors_and_guards(py::module_& m) {
  AFTER(TORCH_CHECK(x.dim() == 2)) AFTER(TORCH_CHECK(x.dim() == 2, "got ", x.sizes(), " of ", x.dtype())) AFTER(TORCH_CHECK_VALUE(x.dim() == 2, "v"))
  AFTER(TORCH_CHECK_TYPE(x.dim() == 2, "t")) AFTER(TORCH_CHECK_INDEX(x.dim() == 2, "i")) AFTER(TORCH_CHECK_NOT_IMPLEMENTED(x.dim() == 2, "n"))
  AFTER(TORCH_INTERNAL_ASSERT(x.dim() == 2, "a")) AFTER(AT_ASSERT(x.dim() == 2)) AFTER(AT_ASSERTM(x.dim() == 2, "m")) AFTER(AT_ERROR("e", 1))
  AFTER(throw std::invalid_argument("i")) AFTER(throw std::out_of_range("o")) AFTER(throw std::bad_alloc()) AFTER(throw 1)
  AFTER(try { x.size(9); } catch (const std::exception&) { x.zero_(); })
  AFTER(auto y = x.clone().set_requires_grad(true); { torch::NoGradGuard guard; x = y * 2; } x = torch::tensor({int(x.requires_grad()), int((y * 2).requires_grad())}))
  AFTER(at::DeviceGuard guard(x.device()); at::OptionalDeviceGuard other(at::device_of(x)))
  AFTER(x = torch::zeros({100}); float* p = x.data_ptr<float>(); at::parallel_for(3, 99, 8, [&](int64_t a, int64_t b) { for (auto i = a; i < b; ++i) p[i] += b - a; }))
  TEXT(at::get_num_threads(), TORCH_VERSION_MINOR)
  m.def("x: wrapped", torch::wrap_pybind_function(+[](Tensor x) { if (x.dim() == 2) throw std::out_of_range("o"); x.size(5); }));
  m.def("warns", torch::wrap_pybind_function(+[] { TORCH_WARN("mind ", 1); }));
}

PYBIND11_MODULE(TORCH_EXTENSION_NAME, m) {
  properties(m), making(m), overloads(m), elements(m), errors_and_guards(m);
  ECHO(bool) ECHO(int8_t) ECHO(uint8_t) ECHO(short) ECHO(unsigned short) ECHO(int) ECHO(unsigned) ECHO(int64_t) ECHO(size_t) ECHO(long long)
  ECHO(unsigned long long) ECHO(float) ECHO(double) ECHO(std::string) ECHO(const Tensor&) ECHO(Tensor&) ECHO(torch::Scalar) ECHO(torch::ScalarType)
  ECHO(std::vector<int>) ECHO(const std::vector<Tensor>&) ECHO(std::vector<bool>) ECHO(std::vector<Sizes>) ECHO(std::array<int, 2>)
  ECHO(std::tuple<int, float>) ECHO(std::pair<Tensor, int>) ECHO(c10::optional<Tensor>) ECHO(std::optional<int>) ECHO(std::optional<Sizes>)
  m.def("echo: sizes", [](torch::IntArrayRef sizes) { return sizes.vec(); });
  m.def("echo: overloaded", [](double) { return "double"; }).def("echo: overloaded", [](int) { return "int"; });
  m.def("echo: nothing", [](int) {});
  m.def("scaled", &scaled, "Scales.", py::arg("x"), py::arg("by") = 2.0, py::arg("plus") = py::none());
  m.def("unnamed", torch::wrap_pybind_function(scaled));
  m.doc() = "The API.";
}
