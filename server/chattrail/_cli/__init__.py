"""The command line's entry, with what must happen before its slow imports."""

import gc
import sys
from contextlib import ExitStack


def main() -> None:
    # Imports and chats make many objects and few cycles, so frequent collections are wasted.
    gc.set_threshold(100_000)
    with ExitStack() as stack:
        if sys.argv[1:2] == ["export"]:
            from chattrail._core import pool

            stack.enter_context(pool.head_start("chattrail._export.rendering", "markdown_it"))
            # The thread that feeds the worker would otherwise wait 5 ms for each of its turns.
            sys.setswitchinterval(0.0003)
        # Python would end with several collections, which take a tenth of a short command's time.
        stack.callback(gc.freeze)

        from chattrail._cli.app import run

        run()
