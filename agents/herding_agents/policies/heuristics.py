"""Has moved to `rules.heuristics`. This goes once its importers have followed."""

from herding_agents.policies.rules.heuristics import Heuristic as Heuristic
from herding_agents.policies.rules.heuristics import Idle as Idle
from herding_agents.policies.rules.heuristics import Pathfinder as Pathfinder
from herding_agents.policies.rules.heuristics import PushAndTurn as PushAndTurn
from herding_agents.policies.rules.heuristics import Random as Random
from herding_agents.policies.rules.heuristics import arc as arc
