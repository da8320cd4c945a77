"""The fork server's script. It imports this very copy of `judge`, installed or not."""

import sys
from pathlib import Path

if __name__ == "__main__":
    sys.path.insert(0, str(Path(__file__).parents[2]))
    from judge.sandbox.server import main

    del sys.path[0]
    main(int(sys.argv[1]), sys.argv[2:])
