"""HTML pages, made from graph queries."""

from typing import TYPE_CHECKING

from teamdb import lazy

if TYPE_CHECKING:
    from teamdb.reports.comparisons import write_comparison
    from teamdb.reports.debriefs import debrief, debrief_all
    from teamdb.reports.reviews import write_review
    from teamdb.reports.studies import pattern_report

__all__ = ["debrief", "debrief_all", "pattern_report", "write_comparison", "write_review"]
__getattr__ = lazy.exports(
    __name__,
    {
        "debrief": "debriefs",
        "debrief_all": "debriefs",
        "pattern_report": "studies",
        "write_comparison": "comparisons",
        "write_review": "reviews",
    },
)
