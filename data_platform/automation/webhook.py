"""Posts to a Slack-compatible webhook, whose address is a secret."""

import html
import json
from collections.abc import Sequence
from http.client import HTTPException
from urllib import error, request

from data_platform.errors import PlatformError

TIMEOUT_SECONDS = 10
# Discord, the strictest of the compatible services, takes 2,000 in all.
MAX_CHARACTERS = 1600


def message(title: str, lines: Sequence[str], link: str) -> str:
    """Data goes in a code block that it cannot end, where it mentions and formats nothing."""
    body = html.escape("\n".join(lines).replace("`", "'"), quote=False)
    if len(body) > MAX_CHARACTERS:
        body = body[:MAX_CHARACTERS] + "\n... and more in the run's log."
    return f"*{title}*\n```\n{body}\n```\n{link}"


class _NoRedirects(request.HTTPRedirectHandler):
    """A redirected POST becomes a GET without the message, and would pass for a delivery."""

    def redirect_request(self, *arguments: object, **options: object) -> None:
        return None


def post(address: str, text: str) -> None:
    """Uses urllib, since requests logs an address's path. Errors quote it, so none is passed on."""
    if not address.startswith(("https://", "http://")):
        raise PlatformError("DATA_PLATFORM_ALERT_WEBHOOK must start with https:// or http://.")
    body = json.dumps({"text": text, "unfurl_links": False}).encode()
    try:
        sending = request.Request(address, body, {"Content-Type": "application/json"})
        sending.add_header("User-Agent", "data-platform")
        request.build_opener(_NoRedirects).open(sending, timeout=TIMEOUT_SECONDS).close()
        return
    except error.HTTPError as refusal:
        reason = f"answered {refusal.code}"
    except (OSError, HTTPException, ValueError) as failure:
        cause = failure.reason if isinstance(failure, error.URLError) else failure
        reason = f"could not be reached ({type(cause).__name__})"
    # Outside the handlers, so that the cause is not chained to it.
    raise PlatformError(f"The webhook in DATA_PLATFORM_ALERT_WEBHOOK {reason}.")
