"""Builds real OpenMP programs, runs them under the tool, and validates every trace they leave."""

import pytest

import harness


@pytest.fixture(scope="session")
def build(tmp_path_factory):
    return harness.Builder(tmp_path_factory.mktemp("programs")).build


@pytest.fixture
def measure(tmp_path):
    return harness.Runner(tmp_path).measure
