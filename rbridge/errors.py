"""What goes wrong on R's side."""

from circumflex.errors import CircumflexError


class RError(CircumflexError, RuntimeError):
    """R stopped with an error, crashed or ran out of time.

    Examples
    --------
    >>> import circumflex as cx
    >>> issubclass(RError, cx.CircumflexError)
    True
    """


class RUnavailableError(RError):
    """There is no R, or it lacks something that the bridge needs.

    Examples
    --------
    >>> issubclass(RUnavailableError, RError)
    True
    """
