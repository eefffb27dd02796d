import sys

from nkt_hf.cli import main

sys.exit(main())
