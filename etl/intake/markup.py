"""Reading a user's XML file."""

from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from teamdb.etl.intake.reading import Reading
from teamdb.etl.intake.text import check_size


def read_xml(path: Path, reading: Reading, kind: str) -> Element:
    """No entity is resolved, since one can name a file or expand without end."""
    check_size(path, reading.name(path))
    try:
        return ElementTree.parse(path).getroot()
    except DefusedXmlException:
        raise reading.unreadable(path, f"this declares XML entities, which no {kind} needs. Remove them.") from None
    except (ParseError, LookupError, ValueError) as error:
        line = getattr(error, "position", (None,))[0]
        raise reading.unreadable(path, f"this is not a whole {kind}: {error}.", line) from None
