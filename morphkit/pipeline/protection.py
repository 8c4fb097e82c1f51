"""Putting a study's safeguards in place. Every `dvc repro` does it, and so does every commit, through git's hooks."""

import shlex
import sys
from pathlib import Path

from morphkit.files import write_bytes
from morphkit.pipeline.pointers import all_pointers, read_pointer
from morphkit.pipeline.remotes import CONFIG, safe_config, settle_remotes
from morphkit.pipeline.scaffold import TO_RESTRICTED, pipeline_files, set_switch
from morphkit.pipeline.snapshots import add_input, set_aside_unsaved, synchronise_inputs
from morphkit.study.git import git
from morphkit.study.layout import INPUTS, PAIR_LISTS, PIPELINE_RECORD, is_pair_list
from morphkit.study.restriction import MARK, RESTRICTED_REMOTE, is_restricted_study, mark_restricted

_IGNORED_INPUTS = INPUTS / ".gitignore"
_HOOK_TITLE = "# morphkit: keeps this study's data away from the wrong DVC remote."
_HOOK = """#!/bin/sh
{title}
python={python}
(
    case "$PWD" in */.git) cd .. ;; esac  # DVC runs hooks from in there
    if [ -x "$python" ]; then "$python" -P -m morphkit hook {name}; else morphkit hook {name}; fi
) || exit
if [ -x "$0.yours" ]; then exec "$0.yours" "$@"; fi
"""


def _install_hook(name: str) -> None:
    """Write one of git's hooks. A hook of the user's own is renamed, and runs after ours."""
    folder = git("rev-parse", "--git-common-dir").strip()
    if not folder or git("rev-parse", "--show-prefix").strip():
        return
    hook = Path(folder, "hooks", name)
    ours = [file for file in hook.parent.glob(f"{name}*") if _HOOK_TITLE.encode() in file.read_bytes()]
    if not ours and hook.exists():
        hook.rename(hook.with_suffix(".yours"))
    text = _HOOK.format(title=_HOOK_TITLE, python=shlex.quote(sys.executable), name=name).encode()
    for file in ours or [hook]:
        if not file.exists() or file.read_bytes() != text:
            write_bytes(file, text)
            file.chmod(0o755)


def _settle() -> list[str]:
    restricted = is_restricted_study()
    named = any(pointer.output.get("remote") == RESTRICTED_REMOTE for pointer in all_pointers())
    return settle_remotes(restricted=restricted, needs_restricted_remote=restricted or named)


def _tie_to_restricted_remote() -> None:
    set_switch(TO_RESTRICTED, on=True)
    for pointer in all_pointers():
        if pointer.output.get("remote") != RESTRICTED_REMOTE:
            pointer.output["remote"] = RESTRICTED_REMOTE
            pointer.write()


def _move_pair_lists_to_dvc() -> None:
    """Take pair lists from git and give them to DVC, since they name subjects."""
    text = _IGNORED_INPUTS.read_text(encoding="utf-8") if _IGNORED_INPUTS.is_file() else ""
    if missing := [f"/{pattern}\n" for pattern in PAIR_LISTS if f"/{pattern}" not in text.splitlines()]:
        write_bytes(_IGNORED_INPUTS, "".join([*missing, text]).encode())
    for file in sorted(filter(is_pair_list, INPUTS.glob("*"))):
        if not read_pointer(file):
            git("rm", "--cached", "--force", "--", file)
            add_input(file)


def protect_study(*, restrict: bool = False) -> list[str]:
    """Put the safeguards in place, and with `restrict` make the study restricted. Returns what the user should know."""
    notices = []
    if restrict and not is_restricted_study():
        notices.append(f"From now on this study is restricted: its data goes only to the remote `{RESTRICTED_REMOTE}`.")
    if restricted := restrict or is_restricted_study():
        mark_restricted()
    elif not PIPELINE_RECORD.is_file():
        return []  # morphkit's own checkout, with open data
    notices += _settle()
    if restricted:
        _tie_to_restricted_remote()
        _move_pair_lists_to_dvc()
    for name in HOOKS:
        _install_hook(name)
    return notices


def _restage(file: Path, text: str) -> None:
    blob = git("hash-object", "-w", "--stdin", stdin=text).strip()
    git("update-index", "--add", "--cacheinfo", f"100644,{blob},{file.as_posix()}")


def before_commit() -> list[str]:
    """Protect the study and the commit that is being made, since a clone has only what commits hold."""
    if not CONFIG.is_file():
        return []
    unstaged = set(git("diff", "--name-only", "-z").split("\0"))
    known = set(git("ls-files", "-z").split("\0"))
    notices = protect_study()
    synchronise_inputs(only_plain=True)
    pointers = [pointer.file for pointer in all_pointers()]
    files = [file for file in [CONFIG, *pipeline_files(), *pointers] if file.as_posix() in known - unstaged]
    if restricted := is_restricted_study():
        files += [MARK, _IGNORED_INPUTS, *(file for file in pointers if is_pair_list(file.with_suffix("")))]
    git("add", "--force", "--", *files)
    if (staged := git("show", f":{CONFIG}")) and (safe := safe_config(staged, restricted=restricted)) != staged:
        _restage(CONFIG, safe)
    return notices


def after_commit() -> list[str]:
    """Make the remotes safe. This is for DVC's experiments, whose commits skip the pre-commit hook."""
    return _settle() if CONFIG.is_file() else []


def after_checkout() -> list[str]:
    """After a checkout of a commit from before the study's upgrade, save the files that DVC could delete."""
    return [
        f"This commit is from an older morphkit, so DVC may delete new files in {path}; run `morphkit upgrade`."
        for path in set_aside_unsaved()
    ]


HOOKS = {"pre-commit": before_commit, "post-commit": after_commit, "post-checkout": after_checkout}
