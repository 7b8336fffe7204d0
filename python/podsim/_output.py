"""Writes files that appear whole or not at all."""

import os
import secrets
import shutil
from collections.abc import Iterable, Mapping
from pathlib import Path

from ._errors import Error


class WriteError(Error):
    """The input was good, but the output could not be stored."""


def check_outputs(paths: Iterable[Path], replace: bool) -> None:
    for path in paths:
        name = repr(str(path))
        if os.path.exists(path) and not os.path.isfile(path):
            raise Error(f"cannot write {name}: it is a folder or a device; give a file's name")
        if os.path.lexists(path) and not replace:
            raise Error(f"{name} already exists; choose another name, or add --force to replace it")
        if not os.path.isdir(path.parent):
            raise Error(f"cannot write {name}: there is no folder {str(path.parent)!r}")


def _publish(draft: Path, target: Path, replace: bool) -> None:
    if not replace:
        try:
            os.link(draft, target)  # unlike a rename, it never replaces a file that has appeared meanwhile
            return
        except FileExistsError:
            raise
        except OSError:
            pass  # not every file system has hard links
    if target.exists():
        shutil.copymode(target, draft)
    draft.replace(target)


def write_files(contents: Mapping[Path, bytes], replace: bool) -> None:
    """Every file is stored as a draft before the first takes its name, so a full disk changes none of them."""
    check_outputs(contents, replace)
    targets = {path: Path(os.path.realpath(path)) for path in contents}
    drafts = {path: target.with_name(f".podsim-{secrets.token_hex(4)}.part") for path, target in targets.items()}
    try:
        for path, content in contents.items():
            with drafts[path].open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        for path in contents:
            _publish(drafts[path], targets[path], replace)
    except OSError as error:
        raise WriteError(f"cannot write {str(path)!r}: {error.strerror}") from None
    finally:
        for draft in drafts.values():
            if os.path.lexists(draft):
                draft.unlink()
