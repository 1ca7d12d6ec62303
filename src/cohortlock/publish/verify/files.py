"""The folder, analysis.py and environment.txt."""

import ast
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from cohortlock.errors import listed
from cohortlock.publish.submission import FILES

EXACT_VERSION = re.compile(r"[^<>~!=]*(==?|\s)\s*v?\d[^*,]*$")


def read_files(folder: Path) -> tuple[dict[str, str], list[str]]:
    """The texts that can be used, and the violations."""
    texts = {}
    violations = []
    if extra := sorted(path.name for path in folder.iterdir() if path.name not in FILES):
        violations.append(f"The folder holds more than the four files: {listed(extra)}.")
    for name in FILES:
        try:
            text = (folder / name).read_text("utf-8-sig")
        except (OSError, UnicodeError) as error:
            violations.append(f"{name} is {'missing' if isinstance(error, FileNotFoundError) else 'not UTF-8 text'}.")
            continue
        if "PRIVATE KEY-----" in text:
            violations.append(f"{name} holds a private key.")
        if text.strip():
            texts[name] = text
        else:
            violations.append(f"{name} is empty.")
    return texts, violations


def check_code(texts: dict[str, str]) -> Iterator[str]:
    """Nothing is run."""
    try:
        ast.parse(texts.get("analysis.py", ""))
    except (SyntaxError, ValueError) as error:
        yield f"analysis.py is not valid Python: {error}."
    if environment := texts.get("environment.txt"):
        lines = [line.partition("#")[0].strip() for line in environment.splitlines()]
        if loose := [line for line in lines if line and not EXACT_VERSION.match(line)]:
            yield f"environment.txt gives no exact version for {listed(loose)}."
        if not re.search(r"(?i)python\W*(version\W*)?3\.\d+", environment):
            yield "environment.txt does not name the Python version."


def execute(folder: Path, data: Path | None) -> Iterator[str]:
    """Run the script alone in a scratch folder, in this Python, and compare what it writes."""
    with tempfile.TemporaryDirectory() as scratch:
        shutil.copy(folder / "analysis.py", scratch)
        command = [sys.executable, "analysis.py", *(["--data", str(data)] if data else [])]
        done = subprocess.run(command, cwd=scratch, capture_output=True, text=True, errors="replace")
        if done.returncode:
            yield f"analysis.py failed: {done.stderr.strip()[-500:]}"
            return
        for name in ("predictions.csv", "result.md"):
            given = folder / name
            made = Path(scratch) / name
            if not (given.is_file() and made.is_file() and given.read_bytes() == made.read_bytes()):
                yield f"analysis.py does not reproduce {name}."
