// Follows a C++ kernel's source, and leaves the type of LANEGATE_ENTRY in the binary as the compiler spells it.
// Typedefs, macros and templates are resolved there, and reading it needs nothing to be loaded.
#ifdef __CUDACC_RTC__
#define LANEGATE_WHERE __device__
#else
#define LANEGATE_WHERE
#endif

template <class LanegateFunction>
LANEGATE_WHERE const char* lanegate_spell(LanegateFunction) {
  return __PRETTY_FUNCTION__;
}

#ifdef __CUDACC_RTC__
extern "C" __global__ void lanegate_declaration(const char** text) { *text = lanegate_spell(&LANEGATE_ENTRY); }
#else
extern "C" __attribute__((visibility("default"))) const char* lanegate_declaration() {
  return lanegate_spell(&LANEGATE_ENTRY);
}
#endif
