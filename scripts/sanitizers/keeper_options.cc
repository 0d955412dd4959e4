// A keeper has no environment, and its stderr may be closed or nobody's, so its options are compiled in.
extern "C" const char* __asan_default_options() { return SANITIZER_OPTIONS; }
extern "C" const char* __ubsan_default_options() { return SANITIZER_OPTIONS; }
