"""The data folder, and downloads into it that are checked before they are kept."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path

import pooch

from restyle.core.errors import UserError

GITHUB = "https://raw.githubusercontent.com"
Check = Callable[[Path], bool]


def cache_folder() -> Path:
    return Path(pooch.os_cache("restyle"))


def data_folder() -> Path:
    return Path(os.environ.get("RESTYLE_DATA") or cache_folder() / "data").expanduser()


def git_blob(blob_id: str) -> Check:
    """A check against the hash by which git knows a file."""

    def check(path: Path) -> bool:
        content = path.read_bytes()
        return hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest() == blob_id

    return check


def fetch(name: str, url: str, check: Check) -> Path:
    """The file `name` of the data folder. One that is there already is the user's, and is trusted."""
    path = data_folder() / name
    if path.exists():
        return path

    def download(source: str, scratch: str, _: object) -> None:
        pooch.HTTPDownloader(timeout=30)(source, scratch, None)
        if not check(Path(scratch)):
            raise UserError(f"{name} from {url} does not have the expected hash, and was not kept.")

    try:
        pooch.retrieve(url, None, path.name, path.parent, downloader=download)
    except OSError as error:
        raise UserError(
            f"Could not download {name} from {url} ({type(error).__name__}). "
            f"Fetch it by hand and put it at {path}, or set RESTYLE_DATA to a folder that has it."
        ) from error
    return path


def local(name: str, origin: str) -> Path:
    """A file of the data folder that has no public address."""
    path = data_folder() / name
    if not path.exists():
        raise UserError(f"{name} is missing, and cannot be downloaded: {origin} Put it at {path}.")
    return path
