"""The one exception that this package raises for a fault in its input."""


class AigtError(ValueError):
    """Something that the user can fix. The message names the cause and the fix."""
