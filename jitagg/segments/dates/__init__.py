"""Time zones, rounding to intervals, date formats and date math."""
