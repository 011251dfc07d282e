"""Problems and solutions in the formats of KernelBench, FlashInfer-Bench and SOL-ExecBench."""
