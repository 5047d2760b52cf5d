"""Where the bundle starts. plgui runs its own modules as `python -m MODULE`, and here this program is the Python."""

import runpy
import sys

words, module = sys.argv[1:], "plgui"
words = words[1:] if words[:2] == ["-P", "-m"] else words
if len(words) > 1 and words[0] == "-m" and words[1].partition(".")[0] == "plgui":
    _, module, *words = words
sys.argv[1:] = words
runpy.run_module(module, run_name="__main__")
