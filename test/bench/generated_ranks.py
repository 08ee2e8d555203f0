"""Makes the folder of a large job from copies of one real rank."""

import os
import shutil
import subprocess
from pathlib import Path


def generate(command: list[str], env: dict[str, str], folder: Path, count: int) -> None:
    """Runs `command` as two ranks, and leaves `count` converted ones, not yet merged."""
    ranks = [subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
                              env={**env, "OMPSCOPE_DIR": str(folder), "PMI_RANK": str(rank),
                                   "PMI_SIZE": "2"}) for rank in range(2)]
    assert [rank.wait(120) for rank in ranks] == [0, 0]
    (folder / "recording/job/id").write_text(f"{count} job\n")
    for rank in range(2, count):
        shutil.copytree(folder / f"processes/rank-{rank % 2}", folder / f"processes/rank-{rank}",
                        copy_function=os.link)
    for output in folder.glob("*.*"):
        output.unlink()
