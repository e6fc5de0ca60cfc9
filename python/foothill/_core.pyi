from collections.abc import Callable
from typing import Any

ACL_FLOAT: int
ACL_INT64: int
FOOTHILL_READ: int
FOOTHILL_WRITTEN: int
FOOTHILL_OPTIONAL: int

class Function:
    __name__: str
    __qualname__: str
    def __new__(cls, overloads: tuple[Any, ...], otherwise: Callable[..., Any]) -> Function: ...
    def __call__(self, *arguments: Any, **keywords: Any) -> Any: ...

def operators() -> list[tuple[str, str, str, tuple[tuple[str, str, str, int], ...]]]: ...
