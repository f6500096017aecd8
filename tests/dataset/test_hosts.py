"""The ways of web hosts, proxies and object stores, and of the libraries that reach them."""

import os
import shutil
import socket
import sys

import aiohttp
import fsspec
import pytest

import slidedb
from servers import s3_bucket, serving
from shell import run, spawn

GOAL = "5 4/3 2/1 0"  # a goal that only borrows the dataset 3x2
PAGE = b"\n<!doctype html><title>My site</title>"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    root = tmp_path_factory.mktemp("site")
    slidedb.build("3x2", data=root)
    slidedb.build("3x4", max_depth=3, data=root)
    return root


def solve(url, **options):
    return run("solve", "5 4/3 2/0 1", "--goal", GOAL, "--data", url, **options)


def has_sent_rows(server):
    return any(".parquet" in path for path, _ in server.requests)


@pytest.mark.parametrize(
    "host",
    [
        *({"listing": status} for status in (400, 401, 403, 500)),
        *({"missing": (status, b"")} for status in (400, 401, 403, 410, 500)),
        *({"missing": (200, body)} for body in (PAGE, b"Not found", b'{"error": "none"}', b"")),
        {"mood": "gzips"},
    ],
    ids=str,
)
def test_a_dataset_is_found_whatever_is_said_of_what_is_not_there(site, host):
    with serving(site, **host) as server:
        done = solve(server.url)
        assert ("1 move" in done.stdout, done.stderr, has_sent_rows(server)) == (True, "", True)


def test_a_refusal_is_never_passed_over_in_silence(tmp_path):
    with serving(tmp_path, listing=403, missing=(403, b"")) as server:
        assert "status 403. Either" in solve(server.url).stderr
        assert "status 403" in run("info", f"{server.url}/3x2", status=2).stderr
        (tmp_path / "3x2").mkdir()
        server.listing = 200
        assert "status 403" in solve(server.url, status=2).stderr
    with serving(tmp_path, listing=401, missing=(401, b"")) as server:
        assert "status 401" in solve(server.url, status=2).stderr
        assert "status 401" in run("info", "--data", server.url, status=2).stderr


def test_a_fallback_page_is_no_damaged_dataset(site):
    with serving(site, missing=(200, PAGE)) as server, pytest.raises(slidedb.MissingDatasetError):
        slidedb.open(f"{server.url}/2x2")


def test_a_query_is_sent_as_it_is_and_hides_no_dataset(site):
    query = "?sig=a%2Fb%3d+%7E&scope=x::y/z"
    with serving(site, listing=200) as server:
        listed = slidedb.list_datasets(server.url + query)
        assert listed == [f"{server.url}/3x2", f"{server.url}/3x4-depth3"]
        assert slidedb.open("3x2", data=server.url + query).distance("123405") == 1
        assert all(path.endswith(query) for path, _ in server.requests)


@pytest.mark.parametrize("name", ["a::b", "my données"])
def test_odd_folder_names(site, tmp_path, name):
    shutil.copytree(site, tmp_path / name)
    with serving(tmp_path) as server:
        for root in (server.url, f"file://{tmp_path}"):
            assert slidedb.open(f"{root}/{name}/3x2").distance("123405") == 1


def test_an_ipv6_address(site):
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        pytest.skip("loopback has no IPv6")
    with serving(site, ipv6=True) as server:
        assert slidedb.open(f"{server.url}/3x2").distance("123405") == 1


def test_a_proxy_is_used(site, tmp_path):
    plain = {name: value for name, value in os.environ.items() if "proxy" not in name.lower()}
    with serving(tmp_path) as origin, serving(site) as proxy:
        solve(origin.url, env=plain | {"HTTP_PROXY": proxy.url})
        assert (has_sent_rows(proxy), origin.requests) == (True, [])


def test_a_long_time_limit_reaches_the_client(site, monkeypatch):
    limits, get = [], aiohttp.ClientSession.get

    def watched(session, *arguments, **options):
        limits.append(session.timeout.total)
        return get(session, *arguments, **options)

    monkeypatch.setattr(aiohttp.ClientSession, "get", watched)
    monkeypatch.setenv("SLIDEDB_TIMEOUT", "900")
    with serving(site) as server:
        slidedb.open(f"{server.url}/3x2")
    assert set(limits) == {900}


def test_the_users_own_settings_of_fsspec_hold(site, monkeypatch):
    monkeypatch.setitem(fsspec.config.conf, "http", {"headers": {"Authorization": "Bearer x"}})
    with serving(site) as server:
        solve(server.url)
        assert {login for _, login in server.requests} == {"Bearer x"}


def test_the_missing_package_is_the_one_that_is_named(site, monkeypatch):
    monkeypatch.setitem(sys.modules, "paramiko", None)
    with serving(site) as server, pytest.raises(slidedb.MissingExtraError, match="paramiko"):
        slidedb.open(server.url.replace("http", "sftp") + "/3x2")


@pytest.mark.more
def test_an_object_store_shows_a_new_dataset_and_takes_no_query(site, monkeypatch):
    import boto3

    with s3_bucket(site / "3x2") as settings:
        for name, value in settings.items():
            monkeypatch.setenv(name, value)
        assert slidedb.list_datasets("s3://bucket") == ["s3://bucket/3x2"]
        manifest = str(site / "3x4-depth3/manifest.json")
        boto3.client("s3", "us-east-1").upload_file(manifest, "bucket", "3x4-depth3/manifest.json")
        assert len(slidedb.list_datasets("s3://bucket")) == 2
        assert slidedb.open("s3://bucket/3x2?token=x").distance("123405") == 1


@pytest.mark.more
@pytest.mark.parametrize(("code", "status"), [("AccessDenied", 0), ("InvalidAccessKeyId", 2)])
def test_an_object_store_that_refuses(tmp_path, code, status):
    reply = f"<Error><Code>{code}</Code><Message>No</Message></Error>".encode()
    with serving(tmp_path, missing=(403, reply)) as server:
        keys = dict.fromkeys(["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"], "dummy")
        env = os.environ | keys | {"AWS_ENDPOINT_URL": server.url}
        done = spawn("solve", "1230", "--data", "s3://bucket", env=env, status=status)
    assert "access is denied" in done.stderr
