"""`dataclass`, for the classes that every command loads.

The standard one compiles six methods for each class, which was a quarter of ascrun's start-up. This one shares those
that need no speed.
"""

from __future__ import annotations

import dataclasses
from typing import TYPE_CHECKING, Any

__all__ = ["dataclass"]


def _values(instance: Any) -> tuple[object, ...]:
    return tuple(getattr(instance, it.name) for it in dataclasses.fields(instance) if it.compare)


def _equal(one: Any, other: Any) -> Any:
    return _values(one) == _values(other) if type(one) is type(other) else NotImplemented


def _hash(instance: Any) -> int:
    return hash(_values(instance))


def _repr(instance: Any) -> str:
    shown = (f"{it.name}={getattr(instance, it.name)!r}" for it in dataclasses.fields(instance) if it.repr)
    return f"{type(instance).__qualname__}({', '.join(shown)})"


if TYPE_CHECKING:
    from dataclasses import dataclass
else:

    def dataclass(cls: type | None = None, /, *, frozen: bool = False) -> Any:
        def decorate(cls: type) -> type:
            cls.__doc__ = cls.__doc__ or cls.__name__  # or one is made from its signature
            cls.__eq__, cls.__hash__, cls.__repr__ = _equal, _hash if frozen else None, _repr
            return dataclasses.dataclass(cls, frozen=frozen, eq=False, repr=False)

        return decorate(cls) if cls else decorate
