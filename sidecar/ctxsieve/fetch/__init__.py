"""A web page as Markdown, narrowed to a goal.

`addresses.py` decides what may be reached. Every request passes it on its way through
`download.py`, a rendered page's own too: the browser in `browser.py` has no network of its own.
"""
