"""Usage: check_layers.py

Checks that every #include of the library runs from a layer to one that it may depend on, and that
each third-party library is used in one directory only. docs/architecture.md describes the layers.
"""

import re
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
INCLUDE = re.compile(r'^\s*#\s*include\s+[<"]([^>"]+)[>"]', re.MULTILINE)

# The path prefixes that each layer may include, besides its own. A file belongs to the first match.
PUBLIC = ["decoders/include/", "engine/include/"]
BASE = [*PUBLIC, "engine/src/base/"]
ASSETS = [*BASE, "decoders/src/", "engine/src/dsp/", "engine/src/assets/"]
AUDIO_THREAD = [*ASSETS, "engine/src/spatial/", "engine/src/openal/", "engine/src/mixer/"]
MESSAGES = ["engine/src/mixer/messages.hpp", "engine/src/mixer/triple_buffer.hpp"]
VOICES = [*ASSETS, *MESSAGES, "engine/src/spatial/", "engine/src/voices/"]
CONTENT = [*VOICES, "engine/src/content/"]
SNAPSHOT = [*CONTENT, "scenes/include/", "scenes/src/snapshot/"]
LAYERS: dict[str, list[str]] = {
    "decoders/include/": [],
    "engine/include/": PUBLIC,
    "engine/src/base/": PUBLIC,
    "decoders/src/": BASE,
    "engine/src/dsp/": [*BASE, "decoders/src/channel_mask.hpp"],
    "engine/src/spatial/": BASE,
    "engine/src/assets/": ASSETS,
    "engine/src/openal/": BASE,
    "engine/src/mixer/": AUDIO_THREAD,
    "engine/src/output/": AUDIO_THREAD,
    "engine/src/voices/": VOICES,
    "engine/src/content/": CONTENT,
    "engine/src/": ASSETS,
    "scenes/include/": PUBLIC,
    "scenes/src/snapshot/": SNAPSHOT,
    "scenes/src/save/": SNAPSHOT,
    "scenes/src/": [*SNAPSHOT, "engine/src/engine_core.hpp"],
}
LIBRARY_OWNERS: dict[str, str] = {
    "AL/": "engine/src/openal/",
    "cubeb/": "engine/src/output/",
    "toml++/": "engine/src/content/",
    "nlohmann/": "scenes/src/",
    **dict.fromkeys(["sndfile", "FLAC/", "mpg123", "ogg/", "opusfile", "vorbis/"], "decoders/src/"),
}


def resolve_header(header: str) -> str:
    """Returns the repository path of a public header, and any other header unchanged."""
    for directory in [*PUBLIC, "scenes/include/"]:
        if (ROOT / directory / header).is_file():
            return directory + header
    return header


def is_allowed(source: str, header: str) -> bool:
    for library_prefix, owner in LIBRARY_OWNERS.items():
        if header.startswith(library_prefix):
            return source.startswith(owner)
    if not (ROOT / header).is_file():
        return True
    layer = next(prefix for prefix in LAYERS if source.startswith(prefix))
    return any(header.startswith(prefix) for prefix in [layer, *LAYERS[layer]])


def main() -> int:
    violation_count = 0
    for directory in ["decoders", "engine", "scenes"]:
        for path in sorted((ROOT / directory).rglob("*.[ch]pp")):
            source = path.relative_to(ROOT).as_posix()
            for header in INCLUDE.findall(path.read_text(encoding="utf-8")):
                if not is_allowed(source, resolve_header(header)):
                    print(f"{source}: error: its layer may not include {header}")
                    violation_count += 1
    return 1 if violation_count > 0 else 0


if __name__ == "__main__":
    sys.exit(main())
