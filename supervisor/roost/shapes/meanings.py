"""Plain values that mean more than their JSON type. Those in another machine's reply are rewritten to hold here."""

from typing import Annotated

PaneName = Annotated[str, "a pane's name, or on another machine its address"]
PaneOrBranch = Annotated[str, "a pane's name, or else a branch's"]
Advice = Annotated[str, "roost's own words, which may suggest a command"]
Time = Annotated[float, "seconds since 1970"]
