"""Install micromamba from conda-forge: python scripts/fetch_micromamba.py FOLDER

rattler can install packages only for this system, so micromamba is still needed for the others.
"""

import asyncio
import sys
from pathlib import Path

from rattler import VirtualPackage, install, solve


async def fetch(folder: Path) -> None:
    records = await solve(["conda-forge"], ["micromamba"], virtual_packages=VirtualPackage.detect())
    await install(records, folder, cache_dir=folder.with_name("rattler"), show_progress=False)


if __name__ == "__main__":
    asyncio.run(fetch(Path(sys.argv[1])))
