"""Which of a user's `lammps_commands` would do what they say, and the refusal of the others."""

import re
from collections.abc import Sequence

from herding_env.errors import ConfigError

_OVERWRITTEN = re.compile(r"(velocity|displace_atoms|mass)\b|set \S+ \S+ (v?[xyz]|mass)\b")
_GRAVITY = re.compile(r"fix \S+ \S+ gravity\b")
# These move each animal by its own state alone.
_FORCE = re.compile(
    r"fix \S+ \S+ (addforce|setforce|viscous|drag|indent|lineforce|planeforce|wall/\S+|enforce2d"
    r"|spring/self|nve|nve/\S+)( |$)"
)
# These move nobody, and single out no env.
_PASSIVE = re.compile(
    r"(#|variable|region|group(?! \S+ id)|(un)?compute|(un)?dump|unfix|\w+_modify|thermo|log|print"
    r"|echo|info|shell|timer|timestep|restart|write_\w+"
    r"|fix \S+ \S+ (print|halt|vector|dt/reset|ave/|store/|property/))"
)
# Another atom, a sum over a group, the numbering, or random numbers from a common stream.
_SHARED = re.compile(r"\w\[|\b[cf]_|\bid\b|\b([xvf]cm|count|mass|bound|gyration|random|normal)\(")


def checked_commands(commands: Sequence[str], *, is_shared: bool) -> tuple[str, ...]:
    """`commands` as lines. `is_shared` says that several envs may be in one LAMMPS instance."""
    lines = commands.splitlines() if isinstance(commands, str) else commands
    if not isinstance(lines, Sequence) or not all(isinstance(line, str) for line in lines):
        raise ConfigError(f"lammps_commands must be a list of strings, got {commands!r:.60}")
    tidy = [" ".join(line.split()) for line in lines if line.strip()]
    for line in tidy:
        refusal = f"lammps_commands: '{line:.80}'"
        if _OVERWRITTEN.match(line):
            raise ConfigError(f"{refusal} has no effect, since each reset sets the animals anew")
        if _GRAVITY.match(line):
            raise ConfigError(f"{refusal} would read masses that are not 1; use fix addforce")
        if is_shared and not (
            _PASSIVE.match(line) or (_FORCE.match(line) and _is_local(line, tidy))
        ):
            raise ConfigError(
                f"{refusal} could couple the envs of a batch, which share their space and their "
                "atoms' numbering; use single envs, as with make_vec(vectorization_mode='sync')"
            )
    return tuple(lines)


def _is_local(line: str, lines: Sequence[str]) -> bool:
    """Whether the variables that `line` reads, and those that they read, are of one atom alone."""
    names = re.findall(r"\bv_(\w+)", line)
    read = [other for other in lines for name in names if other.startswith(f"variable {name} ")]
    rest = [other for other in lines if other not in read]
    return not any(
        _SHARED.search(other.split(" ", 2)[2]) or not _is_local(other, rest) for other in read
    )
