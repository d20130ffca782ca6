"""Output of `import swebench`: each row's result as it comes, and then a table of them all."""

import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import IO, TYPE_CHECKING

from canonset.cli import listing, terminal
from canonset.cli.terminal import Styled, indented, note, one_line, say
from canonset.model.text import count

if TYPE_CHECKING:
    from canonset.operations.exchange.instances.results import ImportedRow

_LABELS = {
    "valid": Styled("sound", "green"),
    "invalid": Styled("not sound", "red"),
    "": Styled("refused", "red"),
    "error": Styled("not judged", "yellow"),
}
_STATUSES = {"valid": 0, "invalid": 1, "": 1, "error": 3}
_LABEL_WIDTH, _WIDEST_ID, _LONGEST_REASON, _MOST_LINES = 12, 60, 200, 8


def show(results: Iterable["ImportedRow"], total: int, output: Path, as_json: bool) -> int:
    """Print the results. Returns the exit status."""
    states, verdicts, causes, width = Counter[str](), Counter[str](), Counter[str](), len("Row")
    # The table's lines wait on disk, since there may be tens of thousands.
    with tempfile.TemporaryFile("w+", encoding="utf-8", newline="\n") as table:
        with terminal.progress(total) as advance:
            for one in results:
                states[one.state] += 1
                if one.state != "noted":
                    verdicts[one.verdict] += 1
                    causes[one.cause] += 1
                    width = max(width, min(len(one_line(one.id)), _WIDEST_ID))
                    table.write(f"{one.verdict}\t{one_line(one.id)}\t{_reason(one)}\n")
                    note(f"[{verdicts.total():,}/{total:,}] {one_line(one.id)}: ", _label(one))
                    advance(1)
                if as_json:
                    terminal.emit(one.model_dump())
                elif one.message and one.state != "unchanged":
                    _explain(one)
        status = listing.import_totals(states, output)
        if not as_json:
            _print_table(table, width + 2)
    shares = (f"{verdicts[key]:,} {label.text}" for key, label in _LABELS.items() if verdicts[key])
    why = ", ".join(f"{number:,} {cause}" for cause, number in causes.most_common() if cause)
    totals = f"{count(verdicts.total(), 'row')}: {', '.join(shares)}"
    (note if as_json else say)(totals, f" ({why})" if why else "")
    return max([status, *map(_STATUSES.__getitem__, verdicts)])


def _label(one: "ImportedRow") -> Styled:
    return _LABELS[one.verdict]


def _reason(one: "ImportedRow") -> str:
    reason = "; ".join(line.strip() for line in one.summary.splitlines())
    reason = one_line(f"{one.cause}: {reason}" if one.cause else reason)
    return reason if len(reason) <= _LONGEST_REASON else f"{reason[:_LONGEST_REASON]}…"


def _explain(one: "ImportedRow") -> None:
    lines = one.message.splitlines()
    if (extra := len(lines) - _MOST_LINES) > 1:  # The last lines say what to do.
        lines[_MOST_LINES - 3 : -3] = [f"... and {extra:,} more lines; --json has them all"]
    state = Styled(one.state, "yellow" if one.state == "noted" else "red")
    say(f"{one_line(one.id)}: ", state, ": ", indented("\n".join(lines), 2))


def _print_table(table: IO[str], width: int) -> None:
    table.seek(0)
    say("\n", *terminal.headings("Row".ljust(width), "Verdict".ljust(_LABEL_WIDTH), "Why"))
    for line in table:
        verdict, name, reason = line.removesuffix("\n").split("\t")
        label = _LABELS[verdict]
        say(f"{name}  ".ljust(width), label._replace(text=label.text.ljust(_LABEL_WIDTH)), reason)
    say()
