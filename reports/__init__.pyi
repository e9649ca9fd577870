from .comparisons import check_comparison_path as check_comparison_path
from .comparisons import write_comparison as write_comparison
from .debriefs import debrief as debrief
from .debriefs import debrief_all as debrief_all
from .reviews import write_review as write_review
from .studies import pattern_report as pattern_report
