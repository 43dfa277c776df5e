"""Container images made from what is installed on this machine, so that tests pull nothing."""

import re
import subprocess
import sys
import tarfile
import tempfile
import uuid
from pathlib import Path


def libraries(*binaries):
    listing = subprocess.run(["ldd", *binaries], capture_output=True, text=True).stdout
    return set(re.findall(r"(/\S+) \(0x", listing))


def import_image(engine, files, *changes):
    """`files` maps each path in the image to a file or folder here. Returns the image's id."""

    def wanted(entry):
        return (
            None
            if re.search(r"/(site-packages|test|__pycache__|config-\d.*)$", entry.name)
            else entry
        )

    with tempfile.NamedTemporaryFile(suffix=".tar") as file:
        with tarfile.open(file.name, "w", dereference=True) as archive:
            for inside, here in files.items():
                archive.add(here, str(inside), filter=wanted)
            scratch = tarfile.TarInfo("tmp")
            scratch.type, scratch.mode = tarfile.DIRTYPE, 0o1777
            archive.addfile(scratch)
        name = f"keepaway-test-{uuid.uuid4().hex[:8]}"
        engine.api.import_image_from_file(
            file.name, name, changes=["ENV PATH=/usr/local/bin:/bin", *changes]
        )
    return engine.images.get(name).id.removeprefix("sha256:")


def server_files(server):
    return (
        {"/usr/local/bin/rcssserver": server}
        | {Path("/lib", Path(lib).name): lib for lib in libraries(server)}
        | _loader()
    )


def python_files():
    """This Python, a shell, and the two tools that the Dockerfile uses."""
    python = Path(sys.executable).resolve()
    library = Path(sys.base_prefix, "lib", f"python3.{sys.version_info.minor}")
    tools = {f"/bin/{name}": f"/bin/{name}" for name in ("sh", "rm", "mkdir")}
    needed = libraries(python, *tools, *library.glob("lib-dynload/*.so"), "/usr/bin/apt-get")
    # Wheels still link to these parts of the C library.
    libc = next(Path(lib) for lib in needed if "/libc." in lib)
    needed |= {libc.with_name(name) for name in ("libpthread.so.0", "libdl.so.2", "librt.so.1")}
    shared = {Path("/lib", Path(lib).name): lib for lib in needed}
    return (
        {"/usr/local/bin/python3": python, f"/usr/local/lib/{library.name}": library}
        | tools
        | shared
        | _loader()
    )


def _loader():
    return {lib: lib for lib in libraries("/bin/sh") if "/ld-" in lib}
