// Registers operators in each way that the thin API covers. test_parity.py builds it both ways and compares.
#include <torch/library.h>

using torch::Tensor;

static Tensor scaled(const Tensor& x, double by, const std::optional<Tensor>& plus) { return plus ? x * by + *plus : x * by; }
static Tensor shifted(Tensor x, int64_t by) { return x + by; }
static void fill(Tensor& x, int64_t value) { x.fill_(value); }
static std::tuple<Tensor, int64_t, bool> parts(Tensor x, at::IntArrayRef sizes, bool flag, std::string text) {
  return {x.view(sizes), text.size(), !flag};
}
static std::vector<Tensor> doubled(std::vector<Tensor> all) {
  for (Tensor& each : all) each = each * 2;
  return all;
}

TORCH_LIBRARY(SPACE, m) {
  m.def("scaled(Tensor x, float by, Tensor? plus=None) -> Tensor", &scaled);
  m.def("inferred", scaled).def("parts", TORCH_FN(parts)).def("doubled", doubled);
  m.def("on_the_cpu(Tensor x, int by) -> Tensor");
  m.def("on_the_gpu(Tensor x, int by) -> Tensor");
  m.impl("on_the_gpu", torch::kCUDA, &shifted);
}
TORCH_LIBRARY_FRAGMENT(SPACE, m) { m.def("fill(Tensor(a!) x, int value) -> ()"); }
TORCH_LIBRARY_IMPL(SPACE, CPU, m) { m.impl("on_the_cpu", shifted); }
TORCH_LIBRARY_IMPL(SPACE, CompositeExplicitAutograd, m) { m.impl("fill", fill); }
