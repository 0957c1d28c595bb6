"""Shows what a network's `logic` stands for, as a config that can be edited and run."""

from typing import Any

from ..config import editing, writing
from ..errors import ConfigError
from ..plan import Plan
from ..quantise.networks import written_out

_SUBTABLES = ("fields", "neurons")


def with_network(text: str, name: str, entry: dict[str, Any]) -> str:
    """A config's text with this network in it, with a line for each field, neuron and synapse."""
    settings = {k: value for k, value in entry.items() if k not in ("synapses", *_SUBTABLES)}
    lines = [f"[{writing.key('spiking', name)}]", *writing.pairs(settings)]
    lines += writing.long_list("synapses", entry["synapses"])
    for key in _SUBTABLES:
        lines += [f"[{writing.key('spiking', name, key)}]", *writing.pairs(entry.get(key, {}))]
    return editing.set_table(text, ("spiking", name), "\n".join(lines))


def expansion(plan: Plan) -> str:
    """The whole config, comments and all, with its logic networks written out."""
    config = plan.config
    if not config.spiking:
        raise ConfigError("", "it has no [spiking.NAME] section to expand", config.file)
    text = config.text
    for name, entry in config.spiking.items():
        if not entry.neurons:
            full = written_out(name, entry, plan.timing)
            text = with_network(text, name, full.model_dump(by_alias=True, exclude_unset=True))
    return text
