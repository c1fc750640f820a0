"""The Make-style dependency files that the compiler writes."""

import os
import re

_END_OF_RULE = re.compile(rb"(?<!\\)\n|\Z")
_WORD = re.compile(rb"(?:\\[ #]|[^\s])+")


def extend(path: str, dependencies: list[str], *, phony: bool) -> None:
    with open(path, "rb") as file:
        text = file.read()
    end = _end_of_first_rule(text)
    words = [re.sub(rb"([ #])", rb"\\\1", os.fsencode(each)).replace(b"$", b"$$") for each in dependencies]
    rule = b" \\\n ".join([text[:end], *words])
    rest = text[end:] or b"\n"
    with open(path, "wb") as file:
        file.write(rule + rest + (b"".join(word + b":\n" for word in words) if phony else b""))


def read(path: str) -> list[str]:
    """The prerequisites of the first rule."""
    with open(path, "rb") as file:
        text = file.read()
    prerequisites = text[: _end_of_first_rule(text)].replace(b"\\\n", b" ").partition(b": ")[2]
    return [
        os.fsdecode(re.sub(rb"\\([ #])", rb"\1", word).replace(b"$$", b"$")) for word in _WORD.findall(prerequisites)
    ]


def remove_stale_objects(build_folder: str) -> None:
    """Delete each object that is older than a file it was made from, for a CMake that does not read depfiles."""
    for folder, _, names in os.walk(build_folder):
        owner, separator, _ = folder.rpartition(f"{os.sep}CMakeFiles{os.sep}")
        for name in names:
            product = os.path.join(folder, name.removesuffix(".asc-deps"))
            if not (separator and name.endswith(".asc-deps") and os.path.exists(product)):
                continue
            built = os.stat(product).st_mtime_ns
            sources = [os.path.join(owner, each) for each in read(os.path.join(folder, name))]
            if any(not os.path.exists(each) or os.stat(each).st_mtime_ns > built for each in sources):
                os.remove(product)


def _end_of_first_rule(text: bytes) -> int:
    match = _END_OF_RULE.search(text)
    return match.start() if match else len(text)
