"""R's verdict in a finished report, where it can be replaced without the study."""

import re
from collections.abc import Mapping
from typing import Any

from circumflex.errors import InputError
from circumflex.report.templating import template

_LAST_SECTION = "<h2>Check in R</h2>\n"
_END_OF_LEAD = "</section>\n</div>\n"
_SUMMARY = re.compile(r"<p><strong>[^<]*</strong>; the last section says what it redid\.</p>\n?")


def with_verdict(page: str, verdict: Mapping[str, Any] | None) -> str:
    """The page with this verdict, in brief under the leading estimates and in full at its end.

    Users' text is escaped in a page, so it is never taken for the markup that is sought here.
    """
    lead, end_of_lead, rest = page.rpartition(_END_OF_LEAD)
    body, heading, _ = rest.rpartition(_LAST_SECTION)
    if not (end_of_lead and heading):
        raise InputError("report.html has been edited. Run the study again to write it afresh.")
    parts: Any = template("verdict").module
    summary = parts.summary(verdict)
    details = parts.details(verdict)
    return f"{lead}{end_of_lead}{summary}{_SUMMARY.sub('', body)}{heading}{details}</body>\n</html>"
