"""`sweep.json`, which marks a sweep's folder and says how to show its results."""

import json
from pathlib import Path
from typing import Any

from herding_agents.evaluation.metrics import metric_records
from herding_agents.sweep.grid import Sweep
from herding_env.formats import FORMAT_VERSION
from herding_env.recording.storage import check_format, format_header, reading, write_text

DESCRIPTION = "sweep.json"


def write_description(folder: Path, sweep: Sweep) -> None:
    header = format_header("sweep", FORMAT_VERSION) | {
        "settings": sweep.settings,
        "metrics": list(sweep.metrics),
        "plugins": sweep.plugins,
        "metric_records": metric_records(sweep.measured.values()),
        "jobs": job_notes(sweep),
    }
    write_text(folder / DESCRIPTION, json.dumps(header, indent=2) + "\n")


def read_description(folder: Path) -> dict[str, Any]:
    with reading(path := folder / DESCRIPTION):
        header: dict[str, Any] = json.loads(path.read_bytes())
    check_format(header, "sweep", FORMAT_VERSION, path)
    return header


def job_notes(sweep: Sweep) -> dict[str, dict[str, Any]]:
    """What a table needs to know of each job, by its key."""
    return {
        job.key: {
            "method": job.method,
            "remark": job.remark,
            "horizon": job.config["task"]["horizon"],
        }
        for job in sweep.jobs
    }
