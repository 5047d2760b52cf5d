import sys

from plgui.cli import main

sys.exit(main())
