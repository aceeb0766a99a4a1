"""Asks each owner's own parser about the files of its that have changed."""

from __future__ import annotations

import importlib.util
import os
import re
import sys
from typing import Any

from audit_changes import MAX_TEXT_BYTES, Changes, settings_in, text_of
from audit_programs import attempt, find

MAX_RUNS_OF_AN_OWNER = 30
MAX_DOCUMENTS = 200
PATH = r"/[\w./@+-]*\w"
LINE = re.compile(r"\bline:? +(\d+)")
TROUBLE = re.compile(r"(?i)(?<![\w/.-])(error|fatal|emerg|alert|failed|unknown|invalid|bad)(?![\w/-])")


def ask(changes: Changes, owners: list[dict[str, Any]]) -> list[dict[str, Any]]:
    answers = []
    for owner in owners:
        paths = changes.matching(owner["files"]) if find(owner["command"][0]) else []
        if "{}" not in owner["command"]:
            answers += [ask_once(owner, owner["command"], paths)] if paths else []
            continue
        subjects: dict[str, list[str]] = {}
        for path in filter(os.path.isfile, paths):
            named = re.search(owner["files"], path)
            subjects.setdefault(named and named.groupdict().get("subject") or path, []).append(path)
        for subject, own in list(subjects.items())[:MAX_RUNS_OF_AN_OWNER]:
            answers.append(ask_once(owner, [subject if word == "{}" else word for word in owner["command"]], own))
    return answers


def ask_once(owner: dict[str, Any], argv: list[str], paths: list[str]) -> dict[str, Any]:
    status, output = attempt(argv, owner["ownRun"])
    answer = {"owner": owner["id"], "command": " ".join(argv), "paths": paths, "status": status}
    files = sorted({os.path.realpath(path) for path in paths if os.path.isfile(path)})
    if status and "{}" not in owner["command"] and not owner.get("errors"):
        # With the user's files emptied, what is left is the image's.
        covers = [("/dev/null", path) for path in files if path in paths]
        without = attempt(argv, owner["ownRun"], covers)[1] if covers else ""
        answer["isTheImages"] = bool(covers) and re.sub(r"\d+", "", without) == re.sub(r"\d+", "", output)
    if owner.get("lists") and not status:
        read = {os.path.realpath(path) for path in re.findall(owner["lists"], output, re.MULTILINE)}
        answer["unread"] = [path for path in paths if path in files and path not in read]
        # The rest is the files' own text.
        output = re.split(owner["lists"], output, maxsplit=1, flags=re.MULTILINE)[0]

    def counts(line: str) -> bool:
        return any(
            re.search(pattern, line)
            for pattern in [owner.get("errors") or (status and r"\S"), owner.get("warnings")]
            if pattern
        )

    said = list(filter(counts, output.splitlines()))
    if status and not owner.get("errors"):
        # Some tell of all that they read before they come to the fault.
        said = said[next((index for index, line in enumerate(said) if TROUBLE.search(line)), 0) :]
    return {**answer, "said": [quote(line, "\n".join(said[:100]), files) for line in said[:100]]}


def quote(said: str, whole: str, files: list[str]) -> dict[str, Any]:
    """One line of a complaint, with the changed file and the line of that file that it names."""
    for found in re.finditer(rf"{PATH}|[\w.-]+(?=:\d)", said):
        path = next((file for file in files if file == os.path.realpath(found[0]) or file.endswith(f"/{found[0]}")), "")
        if path:
            rest = said[found.end() :]
            number = re.match(r"\W{1,3}(?:line )?(\d+)", rest) or LINE.search(said) or LINE.search(whole)
            return {"text": said, "path": path, "line": line_of(path, int(number[1])) if number else cited(path, rest)}
    number = LINE.search(said) if len(files) == 1 and not re.search(PATH, whole) else None
    return {"text": said, "path": files[0], "line": line_of(files[0], int(number[1]))} if number else {"text": said}


def cited(path: str, said: str) -> str | None:
    packed = "".join(said.split())
    return next((line for line in settings_in(path) if len(line) > 4 and "".join(line.split()) in packed), None)


def line_of(path: str, number: int) -> str | None:
    return next(iter(text_of(path).split("\n")[max(0, number - 1) :]), None)


def armored_keys(changes: Changes) -> dict[str, str]:
    """The keys in text, under a name for binary ones, each with the changed source of apt's that relies on it."""
    relied_on = {}
    for source in changes.matching(r"^/etc/apt/sources\.list(\.d/.*\.(list|sources))?$"):
        named = re.findall(r"(?im)^[^#\n]*?signed-by *[=:] *(/[^\s\]]*)", text_of(source))
        keys = ",".join(named).split(",") if named else changes.matching(r"^/etc/apt/trusted\.gpg\.d/.*\.gpg$")
        relied_on.update({os.path.realpath(key): source for key in keys if not key.endswith(".asc")})
    return {key: source for key, source in relied_on.items() if text_of(key).lstrip().startswith("-----BEGIN PGP")}


def parse_documents(changes: Changes, args: dict[str, Any]) -> list[dict[str, Any]]:
    """Only what is wrong leaves the guest, since a file may hold a secret that was made here."""
    sys.path += args["pythonPackages"]
    mentioned, opened = "\n".join(changes.lines), set(args["opened"])
    faults: list[dict[str, Any]] = [
        {"format": args["keyFormat"], "path": key, "reason": f"{source} relies on it", "line": None}
        for key, source in (armored_keys(changes) if args["keyFormat"] else {}).items()
    ]
    for name, form in args["formats"].items():
        changed = changes.matching(form["files"])
        paths = [path for path in changed if changes.named.get(path) in opened or os.path.basename(path) in mentioned]
        for path in paths[:MAX_DOCUMENTS]:
            text = text_of(path)
            if not text.strip() or changes.all[path].st_size > MAX_TEXT_BYTES or re.search(form["dialect"], text):
                continue
            if not importlib.util.find_spec(form["module"]):
                faults.append({"format": name, "path": path, "reason": None, "line": None})
                continue
            parser = importlib.import_module(form["module"])
            try:
                list(parser.compose_all(text)) if name == "YAML" else parser.loads(text)
            except Exception as error:  # Each parser has errors of its own.
                numbers = re.findall(r"\bline (\d+)", str(error))
                line = line_of(path, int(numbers[-1])) if numbers else None
                faults.append(
                    {
                        "format": name,
                        "path": path,
                        "reason": getattr(error, "problem", None) or str(error),
                        "line": line,
                    }
                )
    return faults
