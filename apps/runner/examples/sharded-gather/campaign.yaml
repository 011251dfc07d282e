# Does the MoE gather get faster when each token's columns are spread over six groups instead of one?
lane: standalone exact M8 MoeGather sharded occupancy
model: poolside/Laguna-S-2.1
quantization: INT4
profile: lab # quick shortens the idle window and the timed arms

kernel:
  backend: cpu # or cuda, or opencl
  threads: 1 # on the CPU only; with every core in use, any other process decides a block
  control: control # the incumbent: one group of 256 items a token
  candidate: sharded # or your own file, such as ./gather.c
  corpus: hardened # or laguna-m8-v1, the lab's own; 8 tokens x 10 rows x 3072 columns
  min_wins: 28 # of 31 A-B-B-A blocks
  min_saving: 0.08ms # a cycle of 47 calls; or a share, such as 2%
