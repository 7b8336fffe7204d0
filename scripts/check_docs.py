#!/usr/bin/env python3
"""Run the commands of the README and docs/, in an empty folder for each page.

Every ```sh and ```python block is run, with the build of scripts/test. A ```text block straight after one must be what
it prints. A ```toml block whose first line is a comment with a file name is saved under that name. Commands that must
not run here, such as those that install, go in a ```bash block.
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
BLOCK = re.compile(r"^```(sh|python|toml)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.MULTILINE | re.DOTALL)

INTERPRETERS = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": ["podsim-python", "-c"]}


def failure(language: str, commands: str, expected: str | None, folder: Path) -> str | None:
    environment = os.environ | {"PATH": f"{ROOT / 'build'}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(
        [*INTERPRETERS[language], commands],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
        check=False,
    )
    if done.returncode != 0:
        return f"exit status {done.returncode}\n{done.stdout}{done.stderr}"
    if expected is not None and done.stdout != expected:
        return f"it printed this instead:\n{done.stdout}"
    return None


def check_page(page: Path, folder: Path) -> list[bool]:
    for name in ("build", "configs", "scripts"):
        (folder / name).symlink_to(ROOT / name)
    passed = []
    for block in BLOCK.finditer(page.read_text(encoding="utf-8")):
        language, body, expected = block.groups()
        if language == "toml":
            if named := re.match(r"# ([\w.-]+\.toml)\n", body):
                (folder / named[1]).write_text(body, encoding="utf-8")
            continue
        reason = failure(language, body, expected, folder)
        passed.append(reason is None)
        if reason:
            print(f"{page.relative_to(ROOT)}:\n{body}{reason}")
    return passed


def main() -> int:
    passed = []
    for page in [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]:
        with tempfile.TemporaryDirectory() as folder:
            passed += check_page(page, Path(folder))
    print(f"docs: {passed.count(True)} passed, {passed.count(False)} failed")
    return 0 if passed and all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
