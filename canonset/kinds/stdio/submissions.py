"""Reading an answer to a stdio task as one program in a known language."""

import re
import textwrap

from canonset.kinds import answers, snippets
from canonset.kinds.answers import Fit
from canonset.kinds.replies import Block
from canonset.kinds.stdio import languages
from canonset.model import tree
from canonset.model.answer import Answer
from canonset.model.candidate import Candidate
from canonset.model.config import Settings
from canonset.model.findings import Code, Finding, finding
from canonset.model.text import decode
from canonset.model.tree import File, Tree
from canonset.patches import PatchError

_OTHER_NAMES = dict.fromkeys(snippets.PYTHON_NAMES, "python") | {
    "c++": "cpp",
    "node": "javascript",
    "nodejs": "javascript",
}
_VERSION = re.compile(r"(?<=\D)\d{1,2}$")  # as in "c++17"
_SIGNS = {  # for an answer that does not name its language; Python is the default
    "cpp": r"(?m)^[ \t]*+#[ \t]*+include[ \t]*+<(?:\w+>|bits/)|\bstd::|\busing namespace\b",
    "c": r"(?m)^[ \t]*+#[ \t]*+include[ \t]*+[<\"]",
    "java": r"\bstatic\s++(?:(?:public|final)\s++)*+void\s++main\s*+\(",
    "javascript": r"\bconsole\.log\(|\brequire\([\"']|\bprocess\.std(?:in|out)\b",
}
_C_MAIN = r"\bmain\s*+\([^()]{0,200}+\)\s*+(?:\{|try\b|->|//|/\*)"
# A program has all of these. A usage example or an excerpt lacks one.
_PROGRAMS = {
    "c": [_C_MAIN, r"#\s*+include"],
    "cpp": [_C_MAIN, r"#\s*+include|\bimport\b"],
    "java": [r"\bvoid\s++main\s*+\(", r"\b(?:class|interface|enum|record)\s"],
    "python": [
        r"\binput\b|stdin|\b(?:open|read|FileIO)\(0|fileinput",
        r"print|stdout|write|exit\(",
    ],
    "javascript": [r"stdin|\bread\w{0,8}Sync\(", r"console\.|stdout|\bwrite"],
}
_READS_INPUT = re.compile(r"cin\b|scanf|get(?:s|c|char|line)|read|stdin|System\.in|FileDescriptor")
_TESTS = re.compile(
    r"^[ \t]*+(?:>>> |(?:import|from) (?:subprocess|unittest|pytest)\b)|\bchild_process\b"
    r"|\bsys\.stdin *+= *+(?:io\.)?StringIO\([\"']|\bSystem\.setIn\(new Byte|\borg\.junit\b",
    re.MULTILINE,
)
_PYTHON_LINE = re.compile(r"^(?:import \w|def \w|print\(|[\w, ]{1,80} = .*\()", re.MULTILINE)
_PYTHON_COMMENT = re.compile(r"(?:^|  )#.*", re.MULTILINE)
_CODE_LINE = re.compile(r"[;{}][ \t]*+$", re.MULTILINE)


def candidate_of(answer: Answer, start: Tree, settings: Settings) -> Candidate:
    """Raises PatchError."""
    if answer.form in ("patch", "tree"):
        files, repairs = answers.files_of(answer, start)
    else:
        files, repairs = _program_in(answer, settings)
    added = [path for path in tree.changed(start, files) if path in files]
    sources = [path for path in added if languages.language_of(path, settings)]
    mains = [path for path in sources if path.lower().startswith(("main.", "solution."))]
    if len(chosen := sources if len(sources) == 1 else mains) != 1:
        found = f"; it adds {', '.join(sources[:5])}" if sources else ""
        raise PatchError(
            f"it must add one program in a known language, or call just one main{found}"
        )
    return Candidate("answer", files, chosen[0], repairs)


def _program_in(answer: Answer, settings: Settings) -> tuple[Tree, list[Finding]]:
    wanted = language_called(answer.language, settings)
    if answer.language and not wanted:
        raise PatchError(f'"{answer.language}" is no known language')

    def language_of(block: Block) -> str:
        if block.language in snippets.UNNAMED:
            return wanted or _guess(block.text)
        named = language_called(block.language, settings)
        # Models label C as C++, and C++ as C.
        return wanted if {named, wanted} == {"c", "cpp"} else named

    def fit(block: Block, earlier: str) -> Fit:
        language = language_of(block)
        return _fit(block, language, earlier) if language and wanted in ("", language) else Fit.NONE

    block, repairs = Block(decode(answer.text, "replace")), list[Finding]()
    # In valid Python, a fence or a tag can only be in a string.
    if not snippets.parsed(block.text):
        block, repairs = answers.code_of(block.text, fit)
    if not (language := wanted or language_of(block)):
        raise PatchError(f'"{block.language}" is no known language')
    code = _aligned(block.text) if language == "python" else block.text
    if code != block.text:
        repairs.append(finding(Code.PATCH_REPAIRED, "its indentation was corrected"))
    if not (known := languages.known(settings).get(language)):
        raise PatchError(f'"{language}" is no known language')
    return {f"main{known.extensions[0]}": File(code.encode())}, repairs


def language_called(word: str, settings: Settings) -> str:
    """The language that has this name or extension, or nothing."""
    for spelling in (word.lower(), _VERSION.sub("", word.lower())):
        for wanted in (spelling, _OTHER_NAMES.get(spelling, spelling)):
            for name, known in languages.known(settings).items():
                if wanted == name or f".{wanted.removeprefix('.')}" in known.extensions:
                    return name
    return ""


def _guess(code: str) -> str:
    signed = next((name for name, sign in _SIGNS.items() if re.search(sign, code)), "python")
    # A Python program may mention another language in a comment. A short one in JavaScript may
    # also parse as Python.
    return "python" if signed != "javascript" and snippets.is_code(code) else signed


def _fit(block: Block, language: str, earlier: str) -> Fit:
    code, is_named = block.text, block.language not in snippets.UNNAMED
    if language == "python":
        code = _aligned(code)
        # A final answer with a syntax error is still the final answer.
        is_code = snippets.is_code(code) or bool(block.is_fenced and _PYTHON_LINE.search(code))
    else:
        is_code = bool(_CODE_LINE.search(code)) or language == _guess(code)
    if not is_named and not is_code:
        return Fit.NONE
    if language not in _PROGRAMS:  # Of a language that a set added, little is known.
        return Fit.SOLUTION if is_named or re.search(r"\bmain\b", code) else Fit.CODE
    bare = _PYTHON_COMMENT.sub("", code) if language == "python" else code
    if _TESTS.search(code) or not all(re.search(sign, bare) for sign in _PROGRAMS[language]):
        return Fit.CODE
    if language == "python":
        return Fit.CODE if snippets.is_excerpt(code, earlier) else Fit.SOLUTION
    # A second `main` that reads nothing only shows how to call the first program's functions.
    is_example = not _READS_INPUT.search(code) and _READS_INPUT.search(earlier)
    return Fit.CODE if is_example else Fit.SOLUTION


def _aligned(code: str) -> str:
    """Python without the space that a tokenizer put before it, or an indentation of all of it."""
    variants = (code, code.removeprefix(" "), textwrap.dedent(code))
    return next((variant for variant in variants if snippets.parsed(variant)), code)
