"""What has been read of a set so far, for the rules that span its tasks."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from canonset.model.config import BankRules
from canonset.model.findings import Code, Finding, finding
from canonset.model.text import count


@dataclass
class SeenTasks:
    """The ids, titles and counts of one set's tasks."""

    ids: set[str] = field(default_factory=set)
    titles: dict[str, str] = field(default_factory=dict)  # the first problem to have each
    problems: Counter[tuple[str, str]] = field(default_factory=Counter)  # by category, difficulty

    def miscounts(self, rules: BankRules) -> Iterator[Finding]:
        """The categories whose number of problems is not the one that canonset.toml states."""
        for name, category in rules.categories.items():
            found = {level: n for (where, level), n in self.problems.items() if where == name}
            stated = {
                f"{level} problem": (n, found.get(level, 0)) for level, n in category.counts.items()
            }
            if category.count is not None:
                stated["problem"] = category.count, sum(found.values())
            for noun, (wanted, actual) in stated.items():
                if wanted != actual:
                    says = f'canonset.toml says that "{name}" has {count(wanted, noun)}'
                    yield finding(Code.BAD_CATEGORY, f"{says}, but it has {actual:,}")
