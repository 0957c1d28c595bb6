"""Shows what a network's `logic` stands for, as a config that can be edited and run."""

from typing import Any

import tomlkit

from .errors import ConfigError
from .plan import Plan
from .quantise.networks import written_out


def _inline(entry: dict[str, Any]) -> Any:
    table = tomlkit.inline_table()
    table.update(entry)
    return table


def network_table(entry: dict[str, Any]) -> Any:
    """A written-out network, with a line for each field, neuron and synapse."""
    table = tomlkit.table()
    table.update({key: value for key, value in entry.items() if not isinstance(value, dict)})
    synapses = tomlkit.array()
    synapses.extend(map(_inline, entry["synapses"]))
    table["synapses"] = synapses.multiline(True)
    for key in ("fields", "neurons"):
        table[key] = {name: _inline(each) for name, each in entry.get(key, {}).items()}
    return table


def expansion(plan: Plan) -> str:
    """The whole config, comments and all, with its logic networks written out."""
    config = plan.config
    if not config.spiking:
        raise ConfigError("", "it has no [spiking.NAME] section to expand", config.file)
    document: Any = tomlkit.parse(config.text.removeprefix("\ufeff"))
    for name, entry in config.spiking.items():
        if not entry.neurons:
            full = written_out(name, entry, plan.timing)
            dumped = full.model_dump(by_alias=True, exclude_unset=True)
            document["spiking"][name] = network_table(dumped)
    return tomlkit.dumps(document)
