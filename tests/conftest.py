import gc
import os
import shutil
from functools import cache

import pytest

import slidedb

gc.set_threshold(200_000)  # the twin keeps millions of tuples, which each collection would visit


@pytest.fixture(scope="session", autouse=True)
def private_folders(tmp_path_factory):
    """Keep the tests away from the user's datasets and cache."""
    os.environ["SLIDEDB_CACHE"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
    os.environ["SLIDEDB_DATA"] = str(tmp_path_factory.mktemp("no-data"))


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """A function that gives the folder of a dataset, built once. Do not change its files."""
    data = tmp_path_factory.mktemp("built")

    @cache
    def build(size, goal="last", metric="single", max_depth=None):
        return slidedb.build(size, goal=goal, metric=metric, max_depth=max_depth, data=data).path

    return build


@pytest.fixture
def copied(built, tmp_path):
    """Like `built`, but gives a copy in `tmp_path` that the test may change."""

    def copy(*arguments, **options):
        source = built(*arguments, **options)
        return shutil.copytree(source, tmp_path / source.name)

    return copy
