"""The programs in share/examples, and the finding that each should get."""

from pathlib import Path

FOLDER = Path(__file__).resolve().parents[2] / "share" / "examples"
FAULTS = {
    "heat": "load_imbalance",
    "particles": "serial_code",
    "histogram": "lock_contention",
    "filter": "critical_path",
    "queens": "fine_grain",
    "blur": "too_few_iterations",
    "primes": "oversubscription",
}
