"""Usage: tidy.py BUILD_DIRECTORY JOBS TOOLCHAIN_FLAG FILE...

Runs clang-tidy for scripts/lint. It spends 10 to 20 s on the system headers of each translation
unit, so the sources of a top-level directory are checked as one file. They are concatenated, not
included, because several checks inspect only the main file.
"""

import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# Without carets, clang does not print the count of warnings suppressed in system headers.
TIDY_COMMAND = ["clang-tidy-22", "--quiet", "--extra-arg=-fno-caret-diagnostics"]
SYNTAX_CHECK_COMMAND = ["clang++-22", "-fsyntax-only", "-ferror-limit=0", "-w"]
# Flags that may differ within a batch. The batch is compiled with their union.
MERGED_FLAG_PREFIXES = ("-D", "-I", "-isystem", "-O")
# Any #undef resets the state of readability-duplicate-include.
SEPARATOR = "\n#undef FERMATA_NEXT_FILE\n"
ERROR_START_PATTERN = re.compile(r"^(?=.+?:\d+:\d+: error: )", re.MULTILINE)
SOURCE_PATH_PATTERN = re.compile(r"^(/.+?\.cpp):\d+:\d+: ", re.MULTILINE)
GUTTER_LINE_NUMBER_PATTERN = re.compile(r"^ *\d+(?= \|)", re.MULTILINE)


@dataclass(frozen=True)
class Source:
    path: Path
    text: str
    # Both are empty for a file that the build does not compile.
    target: str
    flags: tuple[str, ...]


@dataclass(frozen=True)
class CommandResult:
    passed: bool
    text: str


def read_sources(build_directory: Path, paths: list[Path]) -> list[Source]:
    commands = {}
    database_path = build_directory / "compile_commands.json"
    for entry in json.loads(database_path.read_text(encoding="utf-8")):
        _compiler, *flags, _o, output, _c, _source = shlex.split(entry["command"])
        joined = re.sub(r"(-isystem|-include)\0", r"\1", "\0".join(flags)).split("\0")
        commands[Path(entry["file"])] = (output.partition(".dir/")[0], tuple(joined))
    return [Source(p, p.read_text(encoding="utf-8"), *commands.get(p, ("", ()))) for p in paths]


def group_sources(sources: list[Source]) -> list[list[Source]]:
    """Groups the sources that are likely to compile as one translation unit."""
    executable_targets = {source.target for source in sources if "\nint main(" in source.text}
    groups: dict[tuple[Path | str, tuple[str, ...]], list[Source]] = defaultdict(list)
    for source in sources:
        # Highway re-includes such a file by name, and a replaced operator new would make the
        # analyzer treat every other file's new as malloc.
        must_be_separate = (
            "hwy/foreach_target.h" in source.text or "void* operator new(" in source.text
        )
        group_key: Path | str
        if not source.target or must_be_separate:
            group_key = source.path
        elif source.target in executable_targets:
            group_key = source.target
        else:
            group_key = source.path.relative_to(ROOT).parts[0]
        fixed_flags = tuple(f for f in source.flags if not f.startswith(MERGED_FLAG_PREFIXES))
        groups[group_key, fixed_flags].append(source)
    return list(groups.values())


def run_command(command: list[str | Path]) -> CommandResult:
    process = subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace")
    return CommandResult(process.returncode == 0, process.stdout + process.stderr)


def run_on_concatenation(tool: list[str], batch: list[Source], *before_flags: str) -> CommandResult:
    """Runs tool on the concatenated batch, and maps each diagnostic to its original location."""
    texts = [source.text + SEPARATOR for source in batch]
    locations = [
        f"{s.path}:{n + 1}" for s, text in zip(batch, texts) for n in range(text.count("\n"))
    ]
    merged_flags = dict.fromkeys(f for s in batch for f in (*s.flags, f"-iquote{s.path.parent}"))
    # One file's local may share a name with another's constant. The build checks shadowing.
    flags = [*merged_flags, "-Wno-shadow", "-Wno-macro-redefined", "-Wno-error"]
    with tempfile.TemporaryDirectory() as directory:
        concatenated_path = Path(directory, "concatenated.cpp")
        concatenated_path.write_text("".join(texts), encoding="utf-8")
        result = run_command([*tool, concatenated_path, *before_flags, *flags])
    location_pattern = re.compile(re.escape(str(concatenated_path)) + r":(\d+)")
    text = location_pattern.sub(lambda match: locations[int(match[1]) - 1], result.text)
    text = GUTTER_LINE_NUMBER_PATTERN.sub(lambda number: " " * len(number[0]), text)
    return CommandResult(result.passed, text)


def split_on_conflicts(batch: list[Source]) -> list[list[Source]]:
    """Splits a batch until each part compiles, since two files may define the same name."""
    if len(batch) == 1 or (result := run_on_concatenation(SYNTAX_CHECK_COMMAND, batch)).passed:
        return [batch]
    # An error in a header is attributed to the first source that its notes name.
    failing_paths = set()
    for report in ERROR_START_PATTERN.split(result.text)[1:]:
        failing_paths.update([Path(name) for name in SOURCE_PATH_PATTERN.findall(report)][:1])
    parts = [
        [s for s in batch if s.path not in failing_paths],
        [s for s in batch if s.path in failing_paths],
    ]
    if not all(parts):
        parts = [batch[: len(batch) // 2], batch[len(batch) // 2 :]]
    return split_on_conflicts(parts[0]) + split_on_conflicts(parts[1])


def check_batch(batch: list[Source], build_directory: Path) -> CommandResult:
    if len(batch) == 1:
        return run_command([*TIDY_COMMAND, "-p", build_directory, batch[0].path])
    command = [*TIDY_COMMAND, f"--config-file={ROOT / '.clang-tidy'}"]
    return run_on_concatenation(command, batch, "--")


def main() -> int:
    build_directory, jobs = Path(sys.argv[1]), int(sys.argv[2])
    TIDY_COMMAND.append(f"--extra-arg={sys.argv[3]}")
    SYNTAX_CHECK_COMMAND.append(sys.argv[3])
    sources = read_sources(build_directory, sorted({Path(name).resolve() for name in sys.argv[4:]}))
    passed = True
    with ThreadPoolExecutor(jobs) as pool:
        groups = group_sources(sources)
        batches = [batch for parts in pool.map(split_on_conflicts, groups) for batch in parts]
        # Largest first, which balances the load across the jobs.
        batches.sort(key=lambda batch: -sum(len(source.text) for source in batch))
        print(f"clang-tidy: {len(sources)} files in {len(batches)} batches", flush=True)
        futures = [pool.submit(check_batch, batch, build_directory) for batch in batches]
        for future in as_completed(futures):
            print(future.result().text, end="", flush=True)
            passed = passed and future.result().passed
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
