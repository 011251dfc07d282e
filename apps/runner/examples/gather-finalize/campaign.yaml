# Does fusing the scale-add into the gather, 47 launches a cycle and not 94, save time and keep all three roundings?
lane: standalone exact M8 gather-finalize fusion
model: poolside/Laguna-S-2.1
quantization: INT4
profile: lab # quick shortens the idle window and the timed arms

kernel:
  backend: cpu # or cuda, or opencl
  threads: 1 # on the CPU only; with every core in use, any other process decides a block
  op: gather-finalize
  scale: 2.5 # the model's routed scaling factor
  control: control # the incumbent gather, then scale-add in a launch of its own
  candidate: finalize # or your own file with moe_gather_finalize
  min_wins: 28 # of 31 A-B-B-A blocks
  min_saving: 0.08ms # a cycle of 47 calls; or a share, such as 2%
