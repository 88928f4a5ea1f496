"""The token formats that issuers have made recognisable. A new one is one row.

A row is a kind and an RE2 pattern whose group 1, if any, is the secret. A pattern that does not
begin with fixed text adds a cue: a short pattern that matches some part of every such token.
Lengths are mostly open-ended and below the issuer's, so that a clipped or lengthened token still
goes whole. The first row to match names the kind.
"""

from ctxsieve.privacy.secrets.formats import ambiguous, cloud, development, services

Format = tuple[str, str] | tuple[str, str, str]

DISTINCTIVE: tuple[Format, ...] = (*development.FORMATS, *cloud.FORMATS, *services.FORMATS)
AMBIGUOUS: tuple[Format, ...] = ambiguous.FORMATS
