import os
import socket

import pytest

from real_hosts.codex import Codex
from real_hosts.lab import HOSTS, Lab


@pytest.fixture
def bare_lab(home):
    """Both hosts, with nothing of ours registered."""
    if not (programs := os.environ.get("TEST_HOSTS_BIN")):
        pytest.skip("the real hosts are not installed; tests/run.sh installs them")
    if [name for _, name in socket.if_nameindex()] != ["lo"]:
        pytest.skip("the real hosts run only without a network; tests/run.sh makes a namespace for them")
    lab = Lab(home, programs)
    yield lab
    lab.close()


@pytest.fixture
def lab(bare_lab):
    bare_lab.home.run("install")
    return bare_lab


@pytest.fixture
def codex(bare_lab):
    codex = Codex(bare_lab)
    codex.installed = bare_lab.home.run("install").stdout
    yield codex
    codex.close()


@pytest.fixture(params=HOSTS)
def host(request):
    return request.param
