// The whole addon as one translation unit: one compiler command builds it, and parses each system header once.
#include "../cpu/device.cpp"
#include "../cuda/device.cpp"
#include "../cuda/nvrtc.cpp"
#include "../opencl/device.cpp"
#include "host.cpp"
#include "module.cpp"
