import sys

from plgui.cli import program

sys.exit(program())
