"""Arms in C, C++, CUDA, OpenCL and SYCL. `src/arms/compiled` builds them and works out their arguments."""
