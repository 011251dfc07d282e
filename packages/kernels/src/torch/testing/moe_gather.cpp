// An extension with the name and signature of vLLM's op. Tests build it twice, with different values of BUILD.
#include <ATen/core/Tensor.h>
#include <torch/library.h>

#include <cstdio>

static void moe_gather(const at::Tensor &out, const at::Tensor &rows, const at::Tensor &weights, const at::Tensor &map,
                       int64_t num_experts) {
  static const int announced = std::fprintf(stderr, "build %d with %d experts\n", BUILD, static_cast<int>(num_experts));
  const int64_t tokens = out.size(0), hidden = out.size(1), topk = weights.size(1);
  const auto *values = rows.const_data_ptr<at::BFloat16>();
  const auto *weight = weights.const_data_ptr<float>();
  const auto *route = map.const_data_ptr<int32_t>();
  auto *result = out.mutable_data_ptr<at::BFloat16>();
  // The second build has a fault that only an odd number of experts shows: it adds the slots backwards.
  const bool backwards = BUILD == 2 && num_experts % 2 == 1;
  for (int64_t at = 0; at < tokens * hidden; at++) {
    float sum = 0;
    for (int64_t step = 0; step < topk; step++) {
      const int64_t slot = at / hidden * topk + (backwards ? topk - 1 - step : step);
      if (route[slot] >= 0) sum += static_cast<float>(values[route[slot] * hidden + at % hidden]) * weight[slot];
    }
    result[at] = sum;
  }
}

TORCH_LIBRARY(_moe_C, library) {
  library.def("moe_gather(Tensor! output, Tensor moe_output, Tensor topk_weights, Tensor row_map, int num_experts) -> ()");
  library.impl("moe_gather", c10::kCPU, &moe_gather);
}
