"""The worker of the `torch` backend. It needs PyTorch and nothing else."""
