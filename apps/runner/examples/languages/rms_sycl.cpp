// lanegate kernel bench --problem problem.py --kernel 'rms_sycl.cpp:rms_norm(out, x, weight, rows, n, eps)'
#include <sycl/sycl.hpp>

#ifndef GROUP
#define GROUP 64
#endif

using bf16 = sycl::ext::oneapi::bfloat16;

// Lanegate gives the queue, and waits for it. The pointers are device memory. One group for each row.
sycl::event rms_norm(sycl::queue& queue, bf16* out, const bf16* x, const bf16* weight, size_t rows, size_t n, float eps) {
  return queue.parallel_for(sycl::nd_range<1>(rows * GROUP, GROUP), [=](sycl::nd_item<1> item) {
    size_t start = item.get_group(0) * n, first = item.get_local_id(0);
    float sum = 0;
    for (size_t at = first; at < n; at += GROUP) sum += float(x[start + at]) * float(x[start + at]);
    float scale = sycl::rsqrt(sycl::reduce_over_group(item.get_group(), sum, sycl::plus<>()) / n + eps);
    for (size_t at = first; at < n; at += GROUP) out[start + at] = float(x[start + at]) * scale * float(weight[at]);
  });
}
