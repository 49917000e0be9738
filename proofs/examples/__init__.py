"""The built-in examples. Each module is one, and uses only the public API."""

import pkgutil

#: What `dpverify examples` runs when it is given no name.
TEXTBOOK = ("hedge", "threshold-erm", "boolean-functions")


def names() -> list[str]:
    found = sorted(module.name.replace("_", "-") for module in pkgutil.iter_modules(__path__))
    return [*TEXTBOOK, *(name for name in found if name not in TEXTBOOK and name[0] != "-")]
