"""Builds with sanitizers. They are unoptimised, and kept from run to run."""

import os

import harness

CHECKS = ["-fsanitize=address,undefined", "-fno-sanitize-recover=all"]
FLAGS = {"sanitized": [*CHECKS, "-fsanitize=fuzzer-no-link"], "raced": ["-fsanitize=thread"]}
# Older sanitizers can't cope with the address randomisation of newer kernels.
FIXED_ADDRESSES = [] if harness.run(["setarch", "-R", "true"]).returncode else ["setarch", "-R"]


def sanitized_build(name, *targets):
    folder = harness.BUILD / name
    if not (folder / "build.ninja").exists():
        flags = " ".join([*FLAGS[name], "-gline-tables-only"])
        harness.check(["meson", "setup", "--buildtype=plain", "-Db_lundef=false", folder,
                       harness.ROOT], env={**os.environ, "CC": harness.CLANG, "CFLAGS": flags})
    harness.check(["ninja", "-C", folder, "ompscope", *targets], timeout=800)
    return folder


def assert_clean(process):
    assert "Sanitizer" not in process.stderr, process.stderr
    assert "runtime error" not in process.stderr, process.stderr
