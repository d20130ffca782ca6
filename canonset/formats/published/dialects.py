"""Putting the rows of SWE-bench Pro, SWE-rebench, SWE-smith and others into SWE-bench's terms."""

import contextlib
import json
import re
import shlex
from typing import Any

from canonset.errors import MalformedError
from canonset.formats.published import environment
from canonset.formats.published.instance import Checkout, Extras, Instance
from canonset.model.config import validate

_SYNONYMS = {
    "fail_to_pass": "FAIL_TO_PASS",
    "pass_to_pass": "PASS_TO_PASS",
    "docker_image": "image",
}
# These say how the row's own harness prepares or runs the tests. canonset works that out anew.
_RECIPES = ("eval_script", "run_script", "test_cmd", "test_cmds", "rebuild_cmds", "env_vars")

_PRO_IMAGES = "jefzda/sweap-images"
_PRO_RESET = re.compile(r"git (?:reset --hard \w+|clean -fd|checkout \w+)|")
_PRO_CHECKOUT = re.compile(r"git checkout ([0-9a-f]{7,64}) -- ([^;&|$`<>]+)")
_SMITH_MIRROR = re.compile(r"[\w.-]+/([\w.-]+?)__([\w.-]+)\.([0-9a-f]{8})")


def instance_of(row: dict[str, Any]) -> Instance:
    """Raises MalformedError if the row lacks a field, or has one of the wrong type."""
    fields = {key: value for key, value in row.items() if value is not None}
    fields = {_SYNONYMS[key]: fields[key] for key in _SYNONYMS if key in fields} | fields
    fields["created_at"] = fields.get("created_at") or None
    stated = environment.stated(fields, str(fields.get("repo")).rpartition("/")[2])
    extras = {
        "environment": stated.keys,
        "image": fields.get("image_name", ""),
        "unused": [*(key for key in _RECIPES if fields.get(key)), *stated.unused],
    }
    is_mirror = str(fields.get("repo")).startswith("swesmith/")
    if not fields.get("test_patch") and (is_mirror or "image_name" in fields):
        _from_smith(fields, extras)
    if "install_config" not in fields:
        _from_pro(fields, extras)
    else:
        _add_to_statement(fields, "interface")  # Its `requirements` are packages, unlike Pro's.
    return validate(Instance, fields | {"extras": validate(Extras, extras)})


def _from_smith(fields: dict[str, Any], extras: dict[str, Any]) -> None:
    """Its `repo` names a copy of one commit, and its `base_commit`, if any, already has the bug."""
    mirror = _SMITH_MIRROR.fullmatch(str(fields.get("repo")))
    if not mirror:
        raise MalformedError(
            'it has no "test_patch", and its "repo" is not of the form that SWE-smith has, '
            "swesmith/OWNER__NAME.COMMIT"
        )
    owner, name, commit = mirror.groups()
    fields |= {"repo": f"{owner}/{name}", "base_commit": commit, "test_patch": ""}
    fields["created_at"] = None  # It is the day on which the bug was generated.
    fields.setdefault("problem_statement", "")
    extras["adds_the_bug"] = True


def _from_pro(fields: dict[str, Any], extras: dict[str, Any]) -> None:
    if "fail_to_pass" in fields or "dockerhub_tag" in fields:
        _add_to_statement(fields, "requirements", "interface")
    if tag := fields.get("dockerhub_tag"):
        extras |= {"image": f"{_PRO_IMAGES}:{tag}", "tree_in_image": "/app"}
    if script := fields.get("before_repo_set_cmd"):
        extras["checkout"] = _checkout_in(str(script))
        if not extras["checkout"]:
            extras["unused"].append("before_repo_set_cmd")


def _checkout_in(script: str) -> Checkout | None:
    """The files that the script checks out, if it does nothing else but reset the tree."""
    *resets, last = (line.strip() for line in script.strip().split("\n"))
    if all(map(_PRO_RESET.fullmatch, resets)) and (found := _PRO_CHECKOUT.fullmatch(last)):
        with contextlib.suppress(ValueError):
            return Checkout(commit=found[1], paths=shlex.split(found[2]))
    return None


def _add_to_statement(fields: dict[str, Any], *keys: str) -> None:
    """These statements leave out the names that the tests call, and other fields give them."""
    if isinstance(fields.get("problem_statement"), str):
        parts = (fields.get(key) for key in ("problem_statement", *keys))
        texts = (_unquoted(part) for part in parts if isinstance(part, str) and part.strip())
        fields["problem_statement"] = "\n\n".join(texts)


def _unquoted(text: str) -> str:
    """The text itself, if it was encoded as JSON once too often."""
    if text.startswith('"'):
        with contextlib.suppress(ValueError):
            return str(json.loads(text))
    return text
