"""Unix's own modules and paths. Its own functions are refused by mypy, which checks for Windows."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[1]
UNIX_MODULES = {
    "curses",
    "fcntl",
    "grp",
    "posix",
    "pty",
    "pwd",
    "readline",
    "resource",
    "syslog",
    "termios",
    "tty",
}
UNIX_FOLDERS = ("/dev/", "/etc/", "/proc/", "/sys/", "/tmp", "/usr/", "/var/")


def unix_only(source):
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import(names=names):
                yield from UNIX_MODULES.intersection(alias.name for alias in names)
            case ast.ImportFrom(module=module) if module in UNIX_MODULES:
                yield module
            case ast.Constant(value=str(text)) if text.startswith(UNIX_FOLDERS):
                yield text


def test_the_search_finds_modules_and_paths():
    source = "import os, fcntl\nlazy from resource import getrusage\nopen(f'/proc/{1}')"
    assert list(unix_only(source)) == ["fcntl", "resource", "/proc/"]


def test_the_package_needs_nothing_that_only_unix_has():
    paths = [path for name in ("aigt_plugin", "metrics") for path in (ROOT / name).rglob("*.py")]
    assert paths
    assert [(path, name) for path in paths for name in unix_only(path.read_bytes())] == []
