"""As test_debian.py, for the programs that are too large to install for every test run."""

import re

import harness
from test_debian import with_and_without

TOPOLOGY = ('#include "oplsaa.ff/forcefield.itp"\n#include "oplsaa.ff/spce.itp"\n'
            "[ system ]\nwater\n[ molecules ]\n")
ETHANOL = """9

C  1.168 -0.400  0.000
C  0.000  0.559  0.000
O -1.190 -0.228  0.000
H -1.947  0.381  0.000
H  0.043  1.208  0.887
H  0.043  1.208 -0.887
H  2.116  0.145  0.000
H  1.129 -1.037  0.886
H  1.129 -1.037 -0.886
"""


def test_gromacs(tmp_path):
    def prepare(folder):
        (folder / "topol.top").write_text(TOPOLOGY)
        (folder / "grompp.mdp").write_text("nsteps = 100\ncoulombtype = PME\nld-seed = 1\n")
        harness.check("gmx solvate -cs spc216 -box 2.6 -o conf.gro -p topol.top".split(),
                      cwd=folder)
        harness.check(["gmx", "grompp"], cwd=folder)

    plain, measured, _ = with_and_without(
        tmp_path, prepare, "gmx mdrun -ntmpi 1 -ntomp 2 -pin off -reprod".split())
    for name in ["confout.gro", "ener.edr", "stdout"]:
        assert (plain / name).read_bytes() == (measured / name).read_bytes()


def test_xtb(tmp_path):
    *folders, _ = with_and_without(
        tmp_path, lambda folder: (folder / "ethanol.xyz").write_text(ETHANOL),
        ["xtb", "ethanol.xyz"], OPENBLAS_NUM_THREADS=1)
    # Its output has times, and its sums have no fixed order.
    plain, measured = [(re.findall(r"TOTAL ENERGY +(\S+\.\d{9})", (folder / "stdout").read_text()),
                        (folder / "charges").read_text()) for folder in folders]
    assert plain == measured and plain[0]
