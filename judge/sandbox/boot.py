"""The fork server's script. It imports this very copy of `judge`, installed or not."""

import os
import sys
from pathlib import Path

if __name__ == "__main__":
    script = Path(__file__).resolve()
    sys.path[:] = [str(Path(__file__).parents[2]), *(folder for folder in sys.path if folder != str(script.parent))]
    from judge.sandbox.bytecode import FOLDER_VARIABLE, keep_bytecode_in

    if folder := os.environ.pop(FOLDER_VARIABLE, None):
        keep_bytecode_in(folder)
    from judge.sandbox.server import main

    del sys.path[0]
    main(int(sys.argv[1]), sys.argv[2:])
