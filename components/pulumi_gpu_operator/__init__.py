"""Run NVIDIA's GPU Operator from typed Python with Pulumi."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .network.public import *  # noqa: F403
    from .resources.public import *  # noqa: F403
    from .stack.model.network import *  # noqa: F403
    from .stack.model.public import *  # noqa: F403
else:
    # Loaded on first use, so that the command starts without Pulumi.
    _PUBLIC = (".stack.model.public", ".resources.public", ".network.public", ".stack.model.network")

    def __getattr__(name: str) -> Any:
        # Submodules are asked for here too, and must not load Pulumi.
        if not name.startswith("_") and not find_spec(f".{name}", __name__):
            for module in _PUBLIC:
                if name in import_module(module, __name__).__all__:
                    return getattr(import_module(module, __name__), name)
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [name for module in _PUBLIC for name in import_module(module, __name__).__all__]
