"""How a running study tells what it is doing."""


class Observer:
    """Ignores everything. The command line overrides it to draw progress."""

    def say(self, message: str) -> None:
        """A line worth keeping on the screen."""

    def progress(self, activity: str, done: float = 0, total: float | None = None) -> None:
        """The current activity, and how far it has come if that is known."""
