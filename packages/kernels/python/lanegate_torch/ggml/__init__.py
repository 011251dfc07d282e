"""One op of ggml as an arm, from a build of llama.cpp, and the problem that judges it."""
