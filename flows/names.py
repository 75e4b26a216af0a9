"""Names on a Prefect server, which other projects may share."""

import hashlib
import re
import socket
from pathlib import Path

from shoal.settings.models import Schedule

REFRESH, SWEEP = "shoal-refresh", "shoal-sweep"


def project_name(root: Path) -> str:
    """The folder's name and a hash of where it is, in the few characters that an artifact's key may hold."""
    digest = hashlib.sha256(socket.gethostname().encode() + bytes(root)).hexdigest()
    return "-".join([*re.findall("[a-z0-9]+", root.name.lower()), digest[:8]])


def deployment_name(root: Path, name: str, schedule: Schedule) -> str:
    return f"{project_name(root)}-{'sweep' if schedule.sweep else 'refresh'}-{name}"
