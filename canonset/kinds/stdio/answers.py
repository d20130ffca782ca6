"""Finding the program, and its language, in an answer to a stdio task."""

import re

from canonset.kinds import answers
from canonset.kinds.stdio import languages
from canonset.model import tree
from canonset.model.answer import Answer
from canonset.model.candidate import Candidate
from canonset.model.config import Settings
from canonset.model.tree import File, Tree
from canonset.patches import PatchError

_OTHER_NAMES = {"c++": "cpp", "python3": "python", "node": "javascript"}
_SIGNS = {  # for an answer that does not name its language; Python is the default
    "cpp": r"(?m)^\s*#\s*include\s*<(?:\w+|bits/.*)>|\bstd::|\busing namespace\b",
    "c": r"(?m)^\s*#\s*include\s*[<\"]",
    "java": r"\bstatic\s+(?:public\s+)?void\s+main\s*\(",
    "javascript": r"\bconsole\.log\(|\brequire\([\"']",
}


def candidate_of(answer: Answer, start: Tree, settings: Settings) -> Candidate:
    """Raises PatchError."""
    if answer.form in ("patch", "tree"):
        files, repairs = answers.files_of(answer, start)
    else:
        text, language, repairs = answers.source_of(answer)
        files = {f"main{_extension(language, text, settings)}": File(text.encode())}
    added = [path for path in tree.changed(start, files) if path in files]
    sources = [one for path in added if (one := languages.source_at(path, files, settings))]
    mains = [one for one in sources if one.path.lower().startswith(("main.", "solution."))]
    if len(chosen := sources if len(sources) == 1 else mains) != 1:
        raise PatchError("it must add one program in a known language, or call one of them main")
    return Candidate("answer", files, chosen[0].path, repairs)


def _extension(language: str, text: str, settings: Settings) -> str:
    guess = next((name for name, sign in _SIGNS.items() if re.search(sign, text)), "python")
    wanted = _OTHER_NAMES.get(language.lower(), language.lower()) or guess
    for name, known in languages.known(settings).items():
        if wanted == name:
            return known.extensions[0]
        if (extension := f".{wanted.removeprefix('.')}") in known.extensions:
            return extension
    raise PatchError(f'"{language}" is no known language')
