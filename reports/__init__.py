"""HTML pages, made from graph queries."""

from typing import TYPE_CHECKING

from teamdb import lazy

if TYPE_CHECKING:
    from teamdb.reports.debriefs import debrief

__all__ = ["debrief"]
__getattr__ = lazy.exports(__name__, {"debrief": "debriefs"})
