"""The docker backend and docker/, on a real engine, with the real server in an imported image."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import images
from helpers import ROOT, assert_consecutive, command, record, rows, started, wait_for
from keepaway import InputError
from keepaway.backends.choice import DEFAULT_IMAGE
from keepaway.backends.programs import find_server, has_server
from keepaway.backends.servers.docker import connect_engine
from keepaway.rcss.game import Game, Task
from keepaway.rcss.parameters import keepaway_options
from test_decisions import check_every_kind

pytestmark = pytest.mark.xdist_group("containers")


def try_engine():
    try:
        return connect_engine()
    except InputError:
        return None


@pytest.fixture(scope="module")
def engine(tmp_path_factory):
    """Docker if it answers; otherwise Podman, served for these tests."""
    if not has_server():
        pytest.skip("rcssserver is not installed, so there is nothing to put in an image")
    if client := try_engine():
        yield client
        return
    if not shutil.which("podman") or os.getuid():
        pytest.skip("no container engine answers, and Podman cannot be run as root")
    address = f"unix://{tmp_path_factory.mktemp('engine')}/socket"
    with (
        pytest.MonkeyPatch.context() as patch,
        subprocess.Popen(["podman", "system", "service", "--time=0", address]) as service,
    ):
        patch.setenv("DOCKER_HOST", address)
        try:
            yield wait_for(try_engine, 20)
        finally:
            service.terminate()


@pytest.fixture(scope="module")
def image(engine):
    name = images.import_image(engine, images.server_files(find_server()))
    yield name
    engine.images.remove(name, force=True)


def leftovers(engine):
    names = [entry["Names"][0].lstrip("/") for entry in engine.api.containers(all=True)]
    names += [entry["Name"] for entry in engine.api.networks()]
    return [name for name in names if re.fullmatch("keepaway-[0-9a-f]{12}", name)]


def test_two_runs_at_once(engine, image):
    job = [
        "run",
        "4v3",
        "--backend",
        "docker",
        "--image",
        image,
        "--hours",
        0.2,
        "--source",
        "best-3v2",
    ]
    with started(*job, "--out", "a") as one, started(*job, "--out", "b") as other:
        assert (one.wait(150), other.wait(150)) == (0, 0), one.stderr.read()
    for folder in "ab":
        assert (record(folder)["backend"], record(folder)["missed_cycles"]) == ("docker", 0)
        assert rows(folder) == rows(f"{folder}/server", "rcssserver.kwy") != []
        assert Path(folder, "server/rcssserver.log").stat().st_uid == os.getuid()
        assert Path(folder, "replay.rcg").read_text().count("(show ") > 100
    assert record("a")["server_seed"] != record("b")["server_seed"]
    assert not leftovers(engine)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGKILL])
def test_no_container_outlives_its_run(engine, image, stop):
    with started("train", "3v2", "--backend", "docker", "--image", image, "--out", "a") as process:
        wait_for(lambda: rows("a"))
        assert engine.networks.get(leftovers(engine)[0]).attrs["Internal"]
        process.send_signal(stop)
        wait_for(lambda: not leftovers(engine), 20)


def test_a_container_that_dies_is_replaced(engine, image):
    with started(
        "train", "3v2", "--backend", "docker", "--image", image, "--episodes", 150, "--out", "a"
    ) as process:
        wait_for(lambda: rows("a"))
        engine.containers.get(leftovers(engine)[0]).kill()
        assert process.wait(60) == 0
    assert record("a")["restarts"] == 1
    assert_consecutive("a")
    assert not leftovers(engine)


def test_python_answers_every_kind_of_decision(engine, image):
    check_every_kind("docker", image=image)


def test_a_missing_image(engine, capsys):
    with socket.socket() as no_registry:
        no_registry.bind(("127.0.0.1", 0))
        name = f"127.0.0.1:{no_registry.getsockname()[1]}/nothing:here"
        assert command("eval", "3v2", "--backend", "docker", "--image", name) == 2
    assert "--image" in capsys.readouterr().err


def test_a_missing_engine(monkeypatch, capsys):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{Path('nothing').absolute()}")
    assert command("run", "4v3", "--backend", "docker") == 2
    assert "start Docker" in capsys.readouterr().err


def test_the_compose_file_has_the_standard_set_up():
    text = (ROOT / "docker/compose.yaml").read_text()
    options = {name: float(value) for name, value in re.findall(r"server::(\w+)=(\S+)", text)}
    for name, value in keepaway_options(Game(Task(4, 3))).items():
        assert options.get(name, 0) == value
    assert DEFAULT_IMAGE in text


@pytest.mark.packaging
def test_the_agents_image_and_the_compose_file(engine, image, request):
    compose = [
        shutil.which("docker-compose") or "docker",
        *["compose"] * (not shutil.which("docker-compose")),
    ]
    if (
        not shutil.which(compose[0])
        or subprocess.run([*compose, "version"], capture_output=True).returncode
    ):
        pytest.skip("Docker Compose is not installed")
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    needs = project["project"]["dependencies"] + project["build-system"]["requires"]
    subprocess.run(
        [sys.executable, "-m", "pip", "download", "-q", "-d", "wheels", *needs], check=True
    )
    offline = "ENV PIP_NO_INDEX=1", "ENV PIP_FIND_LINKS=/wheels"
    base = images.import_image(engine, images.python_files() | {"/wheels": "wheels"}, *offline)
    request.addfinalizer(lambda: engine.images.remove(base, force=True))
    agents, _ = engine.images.build(
        path=str(ROOT),
        dockerfile="docker/Dockerfile",
        buildargs={"BASE": base},
        network_mode="none",
        forcerm=True,
    )
    request.addfinalizer(lambda: engine.images.remove(agents.id, force=True))
    assert agents.attrs["Config"]["User"] == "1000:1000"

    Path("results").mkdir()
    user = os.getuid() or 4321
    os.chown("results", user, -1)
    environment = os.environ | {
        "KEEPAWAY_IMAGE": agents.id.removeprefix("sha256:"),
        "RCSSSERVER_IMAGE": image,
        "KEEPAWAY_USER": f"{user}:{os.getgid()}",
        "KEEPAWAY_RESULTS": str(Path("results").absolute()),
        "KEEPAWAY_HOURS": "0.2",
    }
    compose += ["--file", ROOT / "docker/compose.yaml", "--project-name", "keepaway-test"]
    request.addfinalizer(lambda: subprocess.run([*compose, "down"], env=environment))
    up = [*compose, "up", "--no-build", "--pull", "never", "--exit-code-from", "keepers"]
    done = subprocess.run(up, env=environment, capture_output=True, text=True, timeout=200)
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Compiling" not in done.stdout
    assert (record("results/keepers")["cycles"], record("results/keepers")["missed_cycles"]) == (
        7200,
        0,
    )
    assert Path("results/keepers/weights.npz").stat().st_uid == user
