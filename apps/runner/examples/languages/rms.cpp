// lanegate kernel bench --problem problem.py --kernel 'rms.cpp:llm::rms_norm<float>'
// The parameters are named as the problem's tensors and sizes are, so the call needs no parentheses.
#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <numeric>

#include "bf16.h"

namespace llm {

template <class Sum>
void rms_norm(uint16_t* out, const uint16_t* x, const uint16_t* weight, std::size_t rows, std::size_t n, float eps) {
  for (std::size_t row = 0; row < rows; row++, out += n, x += n) {
    auto square = [](uint16_t value) { return Sum(widen(value)) * widen(value); };
    float scale = 1 / std::sqrt(std::transform_reduce(x, x + n, Sum(0), std::plus<>(), square) / n + eps);
    std::transform(x, x + n, weight, out, [=](uint16_t a, uint16_t b) { return narrow(widen(a) * scale * widen(b)); });
  }
}

}  // namespace llm
