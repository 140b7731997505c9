import sys

from toolchain.steps import build

build(sys.argv[1:])
