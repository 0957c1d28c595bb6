"""Resolves the names in expressions, so that every signal comes after those that it uses."""

from ..errors import ConfigError, suggest
from ..plan import UNKNOWN_BIT, Answer, AnyBox, Invalid, Network, Plan, Signal, Spike, Voter, Window
from .networks import network
from .receptrons import receptron

_MAX_DEPTH = 64


class Signals:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        self._path: list[str] = []

    def resolve(self, name: str, key: str) -> Signal:
        signals = self._plan.signals
        if name not in signals:
            owner = name.partition(".")[0]
            if owner in self._plan.config.receptrons or owner in self._plan.config.spiking:
                self.define(owner, key)
            if name not in signals:
                signals[name] = self._member(name, key)
        return signals[name]

    def define(self, name: str, key: str) -> None:
        """Quantise a receptron or a network, once."""
        plan = self._plan
        if name in plan.signals or name in plan.networks:
            return
        if name in self._path:
            cycle = " -> ".join([*self._path[self._path.index(name) :], name])
            raise ConfigError(
                key, f"{cycle} is a cycle; to remember a state, use an output's latch"
            )
        if len(self._path) > _MAX_DEPTH:
            raise ConfigError(key, f"units are chained more than {_MAX_DEPTH} deep; merge some")
        self._path.append(name)
        if name in plan.config.receptrons:
            entry = plan.config.receptrons[name]
            plan.signals.update(receptron(name, entry, plan.inputs, self.resolve))
        else:
            spiking = plan.config.spiking[name]
            plan.networks[name] = network(name, spiking, plan.inputs, plan.timing, self.resolve)
        self._path.pop()

    def _member(self, name: str, key: str) -> Signal:
        owner = name.partition(".")[0]
        members = self._members(owner)
        if name in members:
            return members[name]
        if owner in self._plan.config.outputs:
            raise ConfigError(
                key,
                f"'{owner}' is an output; name what drives it. Only an output's `when` or a "
                "`reset` can name an output",
            )
        if name == owner and name in self._plan.inputs:
            raise ConfigError(
                key, f"'{name}' is a value, not true or false; give it a window in a receptron"
            )
        config = self._plan.config
        choices = list(members) or [*config.receptrons, *config.spiking, *config.classifiers]
        if not members:
            choices += [n for n in config.inputs if config.inputs[n].kind == "digital"]
        problem = "is not true or false" if name == owner and members else "is not defined"
        raise ConfigError(key, f"'{name}' {problem}; {suggest(name, choices)}")

    def _members(self, owner: str) -> dict[str, Signal]:
        plan = self._plan
        nothing: frozenset[str] = frozenset()
        if owner in plan.inputs:
            members: dict[str, Signal] = {f"{owner}.fault": Invalid(nothing, frozenset([owner]))}
            entry = plan.config.inputs.get(owner)
            if entry.kind == "digital" if entry else plan.inputs[owner].kind == "digital":
                high = {owner: Window(2048, 4095, 2048, 4095)}
                members[owner] = AnyBox(frozenset([owner]), [high])
            return members
        if owner in plan.classifiers:
            unit = plan.classifiers[owner]
            inputs = frozenset(unit.known if isinstance(unit, Voter) else unit.inputs)
            members = {f"{owner}.{c}": Answer(inputs, owner, n) for n, c in enumerate(unit.classes)}
            return members | {f"{owner}.unknown": Answer(nothing, owner, UNKNOWN_BIT)}
        if owner in plan.networks:
            return _network_members(owner, plan.networks[owner])
        if owner in plan.signals:
            return {f"{owner}.unknown": Invalid(nothing, plan.signals[owner].depends_on)}
        return {}


def _network_members(name: str, unit: Network) -> dict[str, Signal]:
    members: dict[str, Signal] = {}
    if unit.contestants:
        sources = unit.depends_on | {name}
        members = {f"{name}.{c}": Answer(sources, name, n) for n, c in enumerate(unit.classes)}
        members[f"{name}.unknown"] = Invalid(frozenset(), sources)
        if unit.is_boolean:
            members[name] = members[f"{name}.true"]
    for number, node in enumerate(unit.nodes):
        members[f"{name}.{node.name}.spike"] = Spike(unit.depends_on, name, number)
    return members
