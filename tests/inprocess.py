"""The service without a server, for tests that call it many times."""

from ctxsieve.service import Service
from ctxsieve_protocol import methods


class InProcess:
    """Answers as the server does, without the time that it takes to start one."""

    def __init__(self, root):
        self.service = Service([root])

    def call(self, name, /, **params):
        method = methods()[name]
        return self.service.call(method, method.params(**params)).model_dump()
