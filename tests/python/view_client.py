"""Starts `voxlane view`, and talks to it as the page does."""

import contextlib
import json
import subprocess
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPMessage
from urllib.parse import urlsplit

import numpy as np
import SimpleITK as sitk
from conftest import COMMAND

# In LPS mm from the phantom's centre: to the patient's left, front and head.
BALL = np.array([14.0, -12.0, 10.0])
CENTRE = np.array([30.0, -20.0, 100.0])
BALL_VALUE = 1000


@dataclass
class Reply:
    status: int
    headers: HTTPMessage
    body: bytes

    @property
    def text(self):
        return self.body.decode()


class Viewer:
    def __init__(self, process, address):
        self.process = process
        self.address = address
        parts = urlsplit(address)
        self.port = parts.port
        self.prefix = parts.path

    def request(self, method, path, body=None, headers=None):
        with contextlib.closing(HTTPConnection("127.0.0.1", self.port, timeout=100)) as connection:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return Reply(response.status, response.headers, response.read())

    def send(self, route, body="{}", headers=None):
        headers = {"Content-Type": "application/json"} | (headers or {})
        return self.request("POST", self.prefix + route, body, headers)

    def post(self, route, **fields):
        reply = self.send(route, json.dumps(fields))
        assert reply.status == 200, reply.text
        return reply

    def ask(self, route, **fields):
        return json.loads(self.post(route, **fields).body)

    def refusal(self, route, **fields):
        reply = self.send(route, json.dumps(fields))
        assert reply.status == 400, reply.body[:200]
        return reply.text


@contextlib.contextmanager
def viewing(*arguments, device="cpu", cwd=None, stdin=None):
    command = [COMMAND, "view", "--device", device, *map(str, arguments)]
    pipes = {"stdin": stdin, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, text=True, cwd=cwd, **pipes) as process:
        try:
            address = process.stdout.readline().strip()
            assert address, process.stderr.read()
            yield Viewer(process, address)
        finally:
            process.terminate()


def turned(degrees):
    """About the patient's long axis."""
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    return np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]])


def phantom(direction=None):
    """A bright ball off the centre of dim noise, with a different size and spacing on each axis."""
    direction = np.eye(3) if direction is None else np.array(direction, float)
    size, spacing = np.array([61, 49, 33]), np.array([1, 1.25, 2])
    index = np.indices(size[::-1])[::-1].transpose(1, 2, 3, 0)
    offsets = ((index - (size - 1) / 2) * spacing) @ direction.T
    noise = np.random.default_rng(0).integers(0, 100, size[::-1])
    voxels = np.where(np.linalg.norm(offsets - BALL, axis=-1) < 7, BALL_VALUE, noise)
    image = sitk.GetImageFromArray(voxels.astype(np.int16))
    image.SetSpacing(spacing.tolist())
    image.SetDirection(direction.ravel().tolist())
    image.SetOrigin((CENTRE + offsets[0, 0, 0]).tolist())
    return image


def saved(image, path):
    sitk.WriteImage(image, path)
    return path


def bright_centre(pixels, over=128):
    """Of what is bright in a picture, as shares of its width and height from the middle."""
    rows, columns = np.nonzero(pixels > over)
    assert len(rows) > 0
    return (columns.mean() + 0.5) / pixels.shape[1] - 0.5, (rows.mean() + 0.5) / len(pixels) - 0.5
