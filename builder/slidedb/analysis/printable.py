"""What the results that print as a report have in common."""

from html import escape


class Printable:
    """A notebook shows it as the terminal does."""

    def _repr_html_(self) -> str:
        return f"<pre>{escape(str(self))}</pre>"
