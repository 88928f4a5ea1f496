"""Declares a method once, typed for both the blocking and the async client."""

from collections.abc import Callable, Coroutine
from typing import Any, Generic, ParamSpec, Protocol, overload

from ctxsieve_protocol.base import Method, Params, R

Fields = ParamSpec("Fields")


class _Awaited(Protocol):
    async def __aenter__(self) -> object: ...


class Named(Generic[Fields, R]):
    """`client.name(**fields)` is `client.call(method, params(**fields))`."""

    def __init__(self, method: Method[Any, R], params: Callable[Fields, Params]) -> None:
        self._method, self._params = method, params

    @overload
    def __get__(
        self, client: _Awaited, owner: type
    ) -> Callable[Fields, Coroutine[Any, Any, R]]: ...
    @overload
    def __get__(self, client: object, owner: type) -> Callable[Fields, R]: ...
    def __get__(self, client: Any, owner: type) -> Any:
        def call(*args: Fields.args, **fields: Fields.kwargs) -> Any:
            if args:
                names = ", ".join(self._method.params.model_fields)
                raise TypeError(f"{self._method.name} takes keyword arguments only: {names}")
            return client.call(self._method, self._params(*args, **fields))

        call.__doc__ = self._method.summary
        return call
