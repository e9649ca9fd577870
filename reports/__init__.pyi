from .comparisons import check_comparison_path as check_comparison_path
from .comparisons import write_comparison as write_comparison
from .debriefs.page import debrief as debrief
from .debriefs.page import debrief_all as debrief_all
from .reviews import write_review as write_review
from .study.page import pattern_report as pattern_report
