"""Turns what Google's clients raise into errors that say what to set."""

from collections.abc import Iterator
from contextlib import contextmanager

import requests
from google.api_core.exceptions import Forbidden, GoogleAPICallError, RetryError, Unauthorized
from google.auth.exceptions import GoogleAuthError, TransportError

from data_platform.errors import PlatformError


def reason_of(error: GoogleAPICallError) -> str:
    return next((e.get("reason", "") for e in error.errors if isinstance(e, dict)), "")


def message_of(error: GoogleAPICallError) -> str:
    """The service's own words, without the request and the SQL that the client adds."""
    messages = (e.get("message") for e in error.errors if isinstance(e, dict))
    return str(next(messages, None) or error.message)


@contextmanager
def explained(service: str, roles: str) -> Iterator[None]:
    try:
        yield
    except (RetryError, TransportError, requests.RequestException) as error:
        cause = error.cause if isinstance(error, RetryError) else error
        raise PlatformError(f"{service} did not answer, even after retries: {cause}") from None
    except (GoogleAuthError, Unauthorized):
        raise PlatformError(
            f"There are no valid Google credentials for {service}. Set "
            "GOOGLE_APPLICATION_CREDENTIALS to a service account's key file, or run "
            "`gcloud auth application-default login`."
        ) from None
    except GoogleAPICallError as error:
        message = f"{service}: {message_of(error).rstrip('.')}."
        # Quotas answer 403 as well.
        if isinstance(error, Forbidden) and reason_of(error) in ("", "accessDenied", "forbidden"):
            message += f" Grant the account {roles}."
        raise PlatformError(message) from None
