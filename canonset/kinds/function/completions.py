"""Turning a model's reply to a function problem into a whole source."""

import ast
import re
import textwrap
from typing import NamedTuple

from canonset.kinds import answers, snippets
from canonset.kinds.answers import Fit
from canonset.kinds.function import source
from canonset.kinds.replies import Block
from canonset.model.answer import Answer
from canonset.model.findings import Code, Finding, finding
from canonset.model.text import decode

_FUTURE_IMPORTS = re.compile(r"^from __future__ .*\n", re.MULTILINE)
_INDENT = "    "
_RETURNS = re.compile(r"^[ \t]*+(?:return|yield)\b", re.MULTILINE)


class Stub(NamedTuple):
    """What a model was asked to complete."""

    name: str  # of the function
    starter: str
    prompt: str = ""  # If there is one, a completion is the text that follows it.

    def source_of(self, answer: Answer) -> tuple[str, list[Finding]]:
        """The whole source that a completion or a source stands for, and any repairs."""
        code, repairs = decode(answer.text, "replace"), list[Finding]()
        is_fenced = False
        if not snippets.parsed(code):  # In valid Python, a fence or a tag can only be in a string.
            block, repairs = answers.code_of(code, self._fit)
            code, is_fenced = block.text, block.is_fenced
        aligned = self._aligned(code, is_fenced)
        if aligned != code:
            repairs.append(finding(Code.PATCH_REPAIRED, "its indentation was corrected"))
        return self._completed(aligned) if answer.form == "completion" else aligned, repairs

    def _completed(self, code: str) -> str:
        if self.prompt:
            futures = "".join(_FUTURE_IMPORTS.findall(code))  # Python wants these first.
            return futures + self.prompt + _FUTURE_IMPORTS.sub("", code)
        return source.with_body(self.starter, self.name, code) if source.is_body(code) else code

    def _aligned(self, code: str, is_fenced: bool) -> str:
        """Undo a space that a tokenizer added or took away, and the indentation of a fence."""
        if re.match(r" \S", code) and self._is_defined_in(code[1:]) and snippets.parsed(code[1:]):
            return code[1:]
        variants = [code]
        if is_fenced and self._is_defined_in(whole := textwrap.dedent(code)):
            variants = [code] if self._is_body(code) else [whole, code]
        elif source.is_body(code):
            variants += [_INDENT + code.lstrip(" "), _as_body(code)]
            variants += [code[1:]] if code.startswith("  ") else []
        elif is_fenced and self._is_body(code):
            variants = [_as_body(code)]
        elif self._is_body(_INDENT + code):  # The reply was stripped, which only moves one line.
            variants = [_INDENT + code]
        return next((one for one in variants if snippets.parsed(self._completed(one))), code)

    def _fit(self, block: Block, earlier: str) -> Fit:
        is_python = block.language in snippets.PYTHON_NAMES
        if not is_python and block.language not in snippets.UNNAMED:
            return Fit.NONE
        code = textwrap.dedent(block.text)
        if not snippets.parsed(code) and snippets.parsed(code.removeprefix(" ")):
            code = code.removeprefix(" ")
        if self._is_defined_in(code):
            is_pseudocode = block.language and not is_python and not snippets.parsed(code)
            is_aside = earlier and (is_pseudocode or snippets.is_abridged(code, earlier))
            return Fit.CODE if is_aside or self._is_stub_in(code) else Fit.SOLUTION
        if self._is_body(code):
            return Fit.CODE if self._is_excerpt(code, earlier) else Fit.SOLUTION
        continues_prompt = not block.is_fenced and block.text.startswith(("  ", "\t"))
        if continues_prompt and _RETURNS.search(code):
            return Fit.CODE if earlier else Fit.SOLUTION
        return Fit.CODE if is_python or snippets.is_code(code) else Fit.NONE

    def _is_defined_in(self, code: str) -> bool:
        # A final answer with a syntax error is still the final answer, so it need not parse.
        if not (module := snippets.parsed(code)):
            return bool(re.search(rf"(?m)^(?:async )?def {re.escape(self.name)}\b", code))
        # A usage example may import the function, but only a solution gives another its name.
        imports = (node for node in module.body if isinstance(node, ast.Import | ast.ImportFrom))
        imported = {one.name for node in imports for one in node.names if not one.asname}
        is_bound = self.name not in imported and self.name in source.top_level_names(code)
        return is_bound or any(getattr(node, "name", "") == self.name for node in module.body)

    def _is_stub_in(self, code: str) -> bool:
        """Whether the code only repeats the function's signature."""
        if not (module := snippets.parsed(code)):
            return code.strip().count("\n") == 0 and code.rstrip().endswith((":", ")"))
        found = [n for n in module.body if isinstance(n, ast.FunctionDef) and n.name == self.name]
        return bool(found) and all(map(_does_nothing, found[-1].body))

    def _is_body(self, code: str) -> bool:
        """Whether it returns or yields, outside any function of its own."""
        module = snippets.parsed(textwrap.dedent(code))
        nodes = list[ast.AST](module.body if module else [])
        while nodes:
            if isinstance(node := nodes.pop(), ast.Return | ast.Yield | ast.YieldFrom):
                return True
            if not isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda):
                nodes += ast.iter_child_nodes(node)
        return False

    def _is_excerpt(self, body: str, earlier: str) -> bool:
        """Whether these lines only explain a part of the earlier solution."""
        if source.is_body(earlier):
            return snippets.is_excerpt(body, earlier) and snippets.is_quoted(body, earlier)
        return snippets.is_quoted(body, earlier) or bool(earlier and snippets.is_guard(body))


def _as_body(code: str) -> str:
    return textwrap.indent(textwrap.dedent(code), _INDENT)


def _does_nothing(node: ast.stmt) -> bool:
    if isinstance(node, ast.Raise):
        return "NotImplemented" in ast.dump(node)
    is_docstring_or_dots = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_docstring_or_dots or isinstance(node, ast.Pass)
