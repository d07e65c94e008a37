"""Formats numbers for the sentences in statistical results."""


def format_magnitude(difference: float, is_rate: bool) -> str:
    return f"{_format_number(100 * abs(difference))} points" if is_rate else _format_number(abs(difference))


def format_p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def _format_number(number: float) -> str:
    if number >= 10:
        return f"{number:,.1f}"
    return f"{number:.2g}" if number >= 1e-3 else f"{number:.4f}".rstrip("0").rstrip(".")
