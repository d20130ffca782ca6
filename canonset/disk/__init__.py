"""Reading and writing files on the host."""

from canonset.disk.reads import MOST_AT_ONCE as MOST_AT_ONCE
from canonset.disk.reads import errors as errors
from canonset.disk.reads import lines as lines
from canonset.disk.reads import reading as reading
from canonset.disk.reads import version_of as version_of
from canonset.disk.reads import whole as whole
from canonset.disk.writes import appending as appending
from canonset.disk.writes import draft_of as draft_of
from canonset.disk.writes import locked as locked
from canonset.disk.writes import refuse_an_input as refuse_an_input
from canonset.disk.writes import replacing as replacing
from canonset.disk.writes import sweep as sweep
from canonset.disk.writes import write_together as write_together
