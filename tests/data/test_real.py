import gzip
import hashlib
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from riskviz.data import real

READINGS = gzip.compress(b"range logratio\n1  -0.5\n2  0.25\n3  1.5\n")


@pytest.fixture
def server(tmp_path, monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.requests += 1
            self.send_response(self.server.status)
            self.end_headers()
            self.wfile.write(self.server.body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.status, server.body = 0, 200, READINGS
        monkeypatch.setenv("RISKVIZ_DATA", str(tmp_path / "cache"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(real, "LIDAR_URL", f"http://127.0.0.1:{server.server_port}/lidar")
        monkeypatch.setattr(real, "LIDAR_SHA256", hashlib.sha256(READINGS).hexdigest())
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


def test_engel():
    income, food = real.engel()
    assert income.shape == food.shape == (235,)
    assert (food < income).all()


def test_penguins_leave_out_the_two_unmeasured_birds():
    measurements, species = real.penguins()
    assert measurements.shape == (342, 2)
    assert measurements[0].tolist() == [39.1, 18.7]
    assert np.bincount(species).tolist() == [151, 68, 123]


def test_bundled_data_loads_without_pandas_or_pooch():
    code = (
        "import sys; from riskviz.data import real; real.engel(); real.penguins();"
        "real.lidar_is_cached(); assert not {'pandas', 'pooch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_lidar_is_downloaded_once(server):
    assert not real.lidar_is_cached()
    assert server.requests == 0
    for _ in range(2):
        assert np.array_equal(real.lidar(), [[1, 2, 3], [-0.5, 0.25, 1.5]])
    assert real.lidar_is_cached()
    assert server.requests == 1


def test_a_failed_download_is_not_retried_and_a_supplied_file_is_picked_up(server):
    server.status = 503
    for _ in range(3):
        with pytest.raises(real.DataUnavailableError) as error:
            real.lidar()
    assert server.requests == 1
    assert str(real.lidar_path()) in str(error.value)
    real.lidar_path().write_bytes(b"something else")
    with pytest.raises(real.DataUnavailableError, match="not that one"):
        real.lidar()
    real.lidar_path().write_bytes(READINGS)
    assert real.lidar()[0].tolist() == [1, 2, 3]


def test_a_download_with_the_wrong_hash_is_not_kept(server):
    server.body = b"<html>Sign in to this network</html>"
    with pytest.raises(real.DataUnavailableError):
        real.lidar()
    assert not real.lidar_path().exists()
