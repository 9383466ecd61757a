"""Find, explain, erase and steer the neurons of a fairseq translation model.

The names in `__init__.pyi` are the public interface; see docs/python.md. Python imports this module at start-up (see
`compat.hook`), so it loads nothing else until a name is used.
"""

from fairseq_neurons.compat import hook as _hook

_hook.install()


def __getattr__(name: str) -> object:
    import lazy_loader

    find, _, names = lazy_loader.attach_stub(__name__, __file__)
    return names if name == "__all__" else find(name)


def __dir__() -> object:
    return __getattr__("__all__")
