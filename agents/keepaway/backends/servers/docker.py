"""The real server in a container, on an internal network that only this host can reach."""

import logging
import os
import subprocess
import sys
import uuid
from contextlib import suppress
from typing import Any

from keepaway.backends.servers.real import ENVIRONMENT, RealServer, own_second, server_arguments
from keepaway.core.errors import InputError, KeepawayError, ServerLostError
from keepaway.rcss.game import Game
from keepaway.rcss.parameters import DEFAULT_PORT

_MOUNT = "/keepaway"


def connect_engine() -> Any:
    try:
        import docker
    except ImportError:
        raise InputError(
            "--backend docker needs the Docker SDK: run pip install '.[docker]' in the checkout"
        ) from None
    try:
        return docker.from_env()
    except docker.errors.DockerException, OSError:
        raise InputError(
            "no container engine answers: start Docker, or set DOCKER_HOST to Podman's socket,"
            " or use --backend sim"
        ) from None


def engine_with(image: str) -> Any:
    """A client of the engine, which by then has the image."""
    engine = connect_engine()
    from docker.errors import DockerException

    try:
        engine.images.get(image)
    except DockerException:
        logging.getLogger(__name__).info("Pulling %s.", image)
        try:
            engine.images.pull(image)
        except DockerException, OSError:
            engine.close()
            raise InputError(
                f"the image {image} is not on this machine and cannot be pulled:"
                " load it with 'docker load', or name another with --image"
            ) from None
    return engine


class ContainerServer(RealServer):
    def __init__(self, engine: Any) -> None:
        super().__init__()
        self._engine = engine
        self._name = f"keepaway-{uuid.uuid4().hex[:12]}"
        self._container: Any = None
        # It is there before the container is, and removes it when our end of the pipe closes.
        self._janitor = subprocess.Popen(
            [
                sys.executable,
                "-P",
                "-m",
                "keepaway.backends.servers.janitor",
                self._name,
                self.folder,
            ],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            start_new_session=True,
        )

    def start(self, image: str, arguments: list[str]) -> None:
        from docker.errors import APIError

        try:
            self._engine.networks.create(self._name, driver="bridge", internal=True)
            self._container = self._engine.containers.create(
                image,
                arguments,
                entrypoint=["rcssserver"],
                name=self._name,
                network=self._name,
                user=f"{os.getuid()}:{os.getgid()}",
                environment=ENVIRONMENT,
                volumes={str(self.folder): {"bind": _MOUNT, "mode": "rw,z"}},
                working_dir=_MOUNT,
                cap_drop=["ALL"],
            )
            self._container.start()
        except APIError as error:
            raise KeepawayError(
                f"cannot start rcssserver from {image}: {error.explanation}"
            ) from None
        self.check()
        network = self._container.attrs["NetworkSettings"]["Networks"][self._name]
        self.address = network["IPAddress"], DEFAULT_PORT
        self.facts |= {"image": image, "private_network": True}
        try:
            self.await_start()
        except ServerLostError:
            raise
        except KeepawayError, OSError:
            raise KeepawayError(
                "this host cannot reach the container, as with Docker Desktop or a rootless engine:"
                " use docker/compose.yaml"
            ) from None

    def output(self) -> str:
        with suppress(OSError):  # The SDK's errors are OSErrors.
            return str(self._container.logs().decode(errors="replace"))
        return ""

    def is_running(self) -> bool:
        with suppress(OSError):
            self._container.reload()
            return self._container.status in ("running", "paused")
        return False

    def close(self) -> None:
        self.keep_logs()
        self._janitor.communicate(b"\n")
        self._engine.close()


def start_container(game: Game, image: str, *, real_time: bool) -> ContainerServer:
    server = ContainerServer(engine_with(image))
    try:
        with own_second():
            server.start(image, server_arguments(game, real_time=real_time))
    except BaseException:
        server.close()
        raise
    return server
