"""What the viewer's server refuses."""

import json
import re
import socket
from pathlib import Path

import pytest
from view_client import phantom, saved, viewing

PLANE = {
    "image": "input",
    "size": [4, 4],
    "origin": [0, 0, 0],
    "right": [1, 0, 0],
    "down": [0, 1, 0],
}
PICTURE = {"image": "input", "size": [8, 8]}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    made = tmp_path_factory.mktemp("guards")
    saved(phantom(), made / "scan.nrrd")
    (made / "some.steps").write_text("gaussian")
    return made


@pytest.fixture(scope="module")
def viewer(folder):
    with viewing("scan.nrrd", cwd=folder) as running:
        yield running
        assert running.ask("describe")["name"] == "scan.nrrd"
    assert sorted(path.name for path in folder.iterdir()) == ["scan.nrrd", "some.steps"]


def exchange(viewer, head, body=""):
    """All that the server says on one connection, until it closes that."""
    with socket.create_connection(("127.0.0.1", viewer.port), timeout=60) as connection:
        connection.sendall(f"{head}\r\nHost: localhost\r\n\r\n{body}".encode())
        return connection.makefile("rb").read().decode()


def test_it_listens_on_loopback_alone(viewer):
    tables = [path for path in map(Path, ["/proc/net/tcp", "/proc/net/tcp6"]) if path.exists()]
    rows = [line.split() for path in tables for line in path.read_text().splitlines()]
    listening = [
        row[1] for row in rows if row[3] == "0A" and row[1].endswith(f":{viewer.port:04X}")
    ]
    assert listening == [f"0100007F:{viewer.port:04X}"]


def test_each_run_has_its_own_token(viewer, folder):
    assert re.fullmatch(r"http://127\.0\.0\.1:\d+/[0-9a-f]{32}/", viewer.address)
    with viewing(folder / "scan.nrrd") as other:
        assert other.request("GET", other.prefix).status == 200
        assert other.request("GET", viewer.prefix).status == 403


@pytest.mark.parametrize("method", ["GET", "POST"])
def test_nothing_is_answered_without_the_whole_token(viewer, method):
    token = viewer.prefix.strip("/")
    for prefix in ["/", "//", f"/{token[:-1]}/", f"/{token}0/", f"/{token[:-1]}x/", f"/x/{token}/"]:
        for name in ["", "describe", "volume.js"]:
            reply = viewer.request(method, prefix + name)
            assert reply.status == 403
            assert token not in reply.text + str(reply.headers)


@pytest.mark.parametrize("host", ["localhost:9000", "127.0.0.1:1", "[::1]:8080", "localhost"])
def test_a_tunnel_may_have_any_local_port(viewer, host):
    assert viewer.send("describe", headers={"Host": host, "Origin": f"http://{host}"}).status == 200


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "rebound.example"},
        {"Host": "rebound.example:80", "Origin": "http://rebound.example:80"},
        {"Host": "localhost.example"},
        {"Host": "127.0.0.1:80@rebound.example"},
        {"Origin": "http://other.example"},
        {"Origin": "null"},
        {"Host": "localhost:9000", "Origin": "http://localhost:9001"},
    ],
    ids=str,
)
def test_other_hosts_and_origins_are_refused(viewer, headers):
    assert viewer.send("describe", headers=headers).status == 403
    assert viewer.request("GET", viewer.prefix, headers=headers).status == 403


def test_every_reply_confines_the_page_and_stays_out_of_caches(viewer):
    replies = [
        viewer.request("GET", viewer.prefix),
        viewer.request("GET", "/"),
        viewer.send("describe"),
    ]
    for reply in replies:
        policy = reply.headers["Content-Security-Policy"]
        assert "default-src 'none'" in policy and "frame-ancestors 'none'" in policy
        assert set(re.findall(r"'(.+?)'", policy)) == {"none", "self", "script"}
        assert reply.headers["Cache-Control"] == "no-store"
        assert reply.headers["X-Content-Type-Options"] == "nosniff"
        assert "Access-Control-Allow-Origin" not in reply.headers


def test_it_serves_its_own_page_and_no_file(viewer, root, folder):
    for file in (root / "cli/view/page").iterdir():
        assert viewer.request("GET", viewer.prefix + file.name).body == file.read_bytes()
    for name in [
        "scan.nrrd",
        "../scan.nrrd",
        "%2e%2e/scan.nrrd",
        str(folder / "scan.nrrd"),
        "describe",
    ]:
        assert viewer.request("GET", viewer.prefix + name).status == 404
    assert viewer.send("scan.nrrd").status == 404
    assert "no such image" in viewer.refusal("slice", **PLANE | {"image": "scan.nrrd"})


@pytest.mark.parametrize(
    ("method", "headers", "status"),
    [
        ("POST", "Content-Type: application/json\r\nContent-Length: 262145", 413),
        ("POST", "Content-Type: application/json\r\nContent-Length: -1", 411),
        ("POST", "Content-Type: application/json", 411),
        ("POST", "Content-Type: application/json\r\nTransfer-Encoding: chunked", 411),
        (
            "POST",
            "Content-Type: application/json\r\nContent-Length: 2\r\nContent-Encoding: gzip",
            415,
        ),
        ("POST", "Content-Type: text/plain\r\nContent-Length: 2", 415),
        ("GET", "Content-Length: 2", 400),
        ("PUT", "Content-Length: 2", 405),
    ],
)
def test_a_body_is_refused_before_it_is_read(viewer, method, headers, status):
    said = exchange(viewer, f"{method} {viewer.prefix}describe HTTP/1.1\r\n{headers}")
    assert said.startswith(f"HTTP/1.1 {status} ")


def test_a_range_does_not_cut_or_overrun_a_reply(viewer):
    whole = viewer.request("GET", viewer.prefix).body
    assert viewer.request("GET", viewer.prefix, headers={"Range": "bytes=5-99999"}).body == whole


def test_a_browser_that_leaves_does_not_end_it(viewer):
    body = json.dumps(PLANE | {"size": [2048, 2048]})
    head = f"POST {viewer.prefix}slice HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}"
    with socket.create_connection(("127.0.0.1", viewer.port)) as connection:
        connection.sendall(f"{head}\r\nContent-Type: application/json\r\n\r\n{body}".encode())
        connection.shutdown(socket.SHUT_RD)
    assert len(viewer.post("slice", **PLANE | {"size": [2048, 2048]}).body) == 4 << 22


@pytest.mark.parametrize("body", ["", "{", "[]", "7", '{"text": 1e999}', "[" * 200_000], ids=len)
def test_what_is_not_a_json_object_is_refused(viewer, body):
    reply = viewer.send("steps", body)
    assert (reply.status, reply.text) == (400, "a JSON object is expected")


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("add with=scan.nrrd", "names a file"),
        ('add "with=scan.nrrd"', "names a file"),
        ("gaussian mask with=scan.nrrd", "names a file"),
        ("resample like=scan.nrrd", "names a file"),
        ("resample transform=scan.nrrd", "names a file"),
        ("convolve kernel=scan.nrrd", "names a file"),
        ("@some.steps", "names a file"),
        ('expression formula="a + 1"', "compiles no source"),
        ("run_kernel", "compiles no source"),
        ("gausian", "gaussian"),
        ("gaussian sigma=wide", "sigma"),
        ('gaussian sigma="1', "quote"),
        ("gaussian " * 33, "at most 32 steps"),
        ("#" * 4097, "at most 4096 bytes"),
        ("diffuse iterations=1000000", "at most 200 iterations"),
        ("open radius=1,300,1", "radius of at most 50"),
        ("diffuse iterations", "iterations"),
        ("vesselness sigmas=1" + ",1" * 64, "at most 64 numbers"),
        ("resample size=2000", "takes at most"),
        ("pad before=900 crop size=4", "takes at most"),
    ],
    ids=lambda text: text[:30],
)
def test_steps_that_open_compile_or_cost_too_much_are_refused(viewer, text, complaint):
    assert complaint in viewer.refusal("steps", text=text)


def test_the_page_is_offered_no_file_and_no_source(viewer):
    operations = viewer.ask("describe")["operations"]
    kinds = {(each["name"], key["values"]) for each in operations for key in each["parameters"]}
    assert {name for name, kind in kinds if kind in ("file", "text")} == {"reorient"}


@pytest.mark.parametrize(
    ("route", "fields", "complaint"),
    [
        ("slice", PLANE | {"size": [2049, 1]}, "size"),
        ("slice", PLANE | {"size": [0, 1]}, "size"),
        ("slice", PLANE | {"size": [1.5, 1]}, "whole"),
        ("slice", PLANE | {"origin": [0, 0]}, "origin"),
        ("slice", PLANE | {"origin": [1e200, 0, 0]}, "origin"),
        ("slice", PLANE | {"down": [2, 0, 0]}, "span a plane"),
        ("slice", PLANE | {"interpolation": "cubic"}, "nearest, linear"),
        ("slice", PLANE | {"image": "labels"}, "no such image"),
        ("voxel", {"image": "input", "index": [61, 0, 0]}, "61"),
        ("voxel", {"image": "input", "index": [-1, 0, 0]}, "index"),
        ("voxel", {"index": [0, 0, 0]}, "image is missing"),
        ("preset", {"image": "input", "name": "bones"}, "bones"),
        ("render", PICTURE | {"size": [2049, 8]}, "size"),
        ("render", PICTURE | {"mode": "xray"}, "composite, mip, iso"),
        ("render", PICTURE | {"zoom": 0}, "zoom"),
        ("render", PICTURE | {"draft": 1}, "true or false"),
        ("render", PICTURE | {"clip": {"start": [0, 0, 0], "size": [62, 1, 1]}}, "clip"),
        ("render", PICTURE | {"transfer": {"opacity": [[0, 2]], "colours": [[0] * 4]}}, "opacity"),
        ("render", PICTURE | {"transfer": {"opacity": [[0, 0]] * 4097}}, "at most 4096"),
        ("steps", {"text": ["gaussian"]}, "takes text"),
    ],
)
def test_a_wrong_field_is_named(viewer, route, fields, complaint):
    assert complaint in viewer.refusal(route, **fields)
