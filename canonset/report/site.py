"""Rendering the site's pages."""

import base64
import functools
import gzip
import hashlib
import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import jinja2
from markupsafe import Markup

from canonset.environments import cache
from canonset.model import text, tree, wording
from canonset.model.findings import Finding
from canonset.report import listings, matrix, practice, prose, public
from canonset.report.folder import PRIVATE_MARK, SiteDraft
from canonset.report.overview import TaskSummary, Totals
from canonset.report.page import ModelScore, TaskPage
from canonset.version import __version__

DOWNLOAD = "tasks.jsonl"

_HERE = Path(__file__).parent
_MOST_COPIED_BYTES = 256 << 20
_WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|com\d|lpt\d")


class Site:
    """Writes each task's page as the task arrives, so that a large set fits in memory."""

    def __init__(self, draft: SiteDraft, title: str, is_public: bool, with_practice: bool) -> None:
        self.exercises = 0
        self._draft, self._is_public, self._with_practice = draft, is_public, with_practice
        self._entries: list[TaskSummary] = []
        self._ids: Counter[str] = Counter()
        self._templates = _templates(title, is_public)

    def add(self, page: TaskPage) -> None:
        task = public.redacted(page) if self._is_public else page
        entry = TaskSummary.of(task, f"tasks/{page_name(task.id, self._ids[task.id])}.html")
        self._ids[task.id] += 1
        self._entries.append(entry)
        exercise = task.view.secrets.exercise if self._with_practice and task.is_proven else None
        self.exercises += bool(exercise)
        self._render("task.html", entry.page, task=task, entry=entry, exercise=exercise)

    def finish(
        self, scores: Sequence[ModelScore], rows: int, set_findings: Sequence[Finding]
    ) -> None:
        shared = {"entries": self._entries, "totals": Totals.of(self._entries), "scores": scores}
        own = {"download": DOWNLOAD, "rows": rows, "set_findings": set_findings}
        self._render("index.html", "index.html", **own, **shared)
        if scores:
            self._render("models.html", "models.html", **shared)
        self._write_download_script()
        assets = {path: file.data for path, file in cache.read(_HERE / "assets").items()}
        for path, data in (assets | (practice.files() if self.exercises else {})).items():
            self._draft.write(f"assets/{path}", data)

    def _write_download_script(self) -> None:
        """Pack the data set into a script, for a site opened from disk. See download.js."""
        download = self._draft.root / DOWNLOAD
        if download.stat().st_size <= _MOST_COPIED_BYTES:
            packed = base64.b64encode(gzip.compress(download.read_bytes(), 3, mtime=0))
            mark = "" if self._is_public else f"// {PRIVATE_MARK}\n"
            script = mark.encode() + b'saveDataSet("%s");\n' % packed
            self._draft.write("assets/data-set.js", script)

    def _render(self, template: str, path: str, **values: object) -> None:
        page = self._templates.get_template(template).render(values, root="../" * path.count("/"))
        self._draft.write(path, page.encode())


def page_name(task: str, repeat: int = 0) -> str:
    """A name that is safe in a path and a URL, and unique even where case is ignored."""
    slug = re.sub(r"[^a-z0-9_]+", "-", task.lower())[:60].strip("-_")
    if slug == task and slug and not repeat and not _WINDOWS_DEVICES.fullmatch(slug):
        return slug
    digest = hashlib.sha256(f"{repeat} {task}".encode(errors="surrogatepass")).hexdigest()
    return f"{slug or 'task'}--{digest[:12]}"  # No slug has two hyphens in a row.


@functools.lru_cache(maxsize=2)
def _templates(title: str, is_public: bool) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_HERE / "templates"),
        autoescape=True,
        finalize=_printable,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(
        duration=_duration,
        counted=text.count,
        clipped=wording.clipped,
        markdown=prose.render,
        number="{:,}".format,
    )
    environment.globals.update(
        site=title,
        is_public=is_public,
        tree=tree,
        listings=listings,
        matrix=matrix,
        practice=practice,
        wording=wording,
        private_mark=Markup(PRIVATE_MARK),
        version=__version__,
    )
    return environment


def _duration(seconds: float) -> str:
    if seconds < 0.001:
        return "<1 ms"
    return f"{seconds * 1000:.0f} ms" if seconds < 1 else f"{seconds:,.1f} s"


def _printable(value: object) -> object:
    return wording.printable(value) if type(value) is str else value
