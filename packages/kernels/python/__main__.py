import sys

if sys.hexversion < 0x030A0000:
    sys.exit("Lanegate needs Python 3.10 or later, and this is " + sys.version.split()[0])

from lanegate_torch.serve import serve

serve()
