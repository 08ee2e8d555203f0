"""A PAPI that counts. Debian 12's counts nothing on processors that are newer than its libpfm."""

import shutil
import subprocess
from pathlib import Path


def papi_folder(build: Path) -> Path:
    """For LD_LIBRARY_PATH: conda-forge's, fetched once. Without micromamba it stays empty, and the
    system's PAPI is used."""
    folder = build.resolve() / "papi"
    links = folder / "links"
    if not links.exists() and shutil.which("micromamba"):
        subprocess.run(["micromamba", "create", "-q", "-y", "-p", str(folder / "package"),
                        "--override-channels", "-c", "conda-forge", "papi"], check=True)
        links.mkdir()
        for library in (folder / "package" / "lib").glob("libp[af]*.so*"):
            (links / library.name).symlink_to(library)
    return links
