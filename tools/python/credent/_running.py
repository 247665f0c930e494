"""Objects whose state lies in the library."""

from typing import NoReturn


class Uncopyable:
    """Without this, `copy.copy` would give a second handle on the same state."""

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"a {type(self).__name__} cannot be pickled or copied in this way")
