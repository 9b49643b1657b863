"""A dictionary for settings, which must not change once an audit holds them."""

from typing import Any, NoReturn


class FrozenDict(dict):
    """Unlike a mapping proxy it can be pickled, and `asdict` and JSON writers know it."""

    def _refuse(self, *_args: Any, **_kwargs: Any) -> NoReturn:
        raise TypeError("Settings cannot be changed in place; use dataclasses.replace.")

    __setitem__ = __delitem__ = __ior__ = _refuse
    clear = pop = popitem = setdefault = update = _refuse

    def __reduce__(self) -> tuple[type, tuple[dict]]:
        return type(self), (dict(self),)
