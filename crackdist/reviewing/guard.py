"""Who may talk to the server: only this machine's browser, on the server's own page, with the token."""

import secrets

from starlette.middleware.base import BaseHTTPMiddleware, RequestResponseEndpoint
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp

HOST = "127.0.0.1"
HOST_NAMES = [HOST, "localhost"]
_HEADERS = {
    "Content-Security-Policy": "default-src 'self' data: 'unsafe-inline'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",  # the report's data files are scripts
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard(BaseHTTPMiddleware):
    """The link's token becomes a cookie, so that pictures, reloads and further tabs need no link."""

    def __init__(self, app: ASGIApp, token: str, port: int) -> None:
        super().__init__(app)
        self._token, self._cookie = token, f"crackdist-review-{port}"  # cookies know no ports

    async def dispatch(self, request: Request, call_next: RequestResponseEndpoint) -> Response:
        is_start = request.scope["path"] == "/" and self._is_token(request.query_params.get("token"))
        if not (is_start or self._is_token(request.cookies.get(self._cookie))):
            return PlainTextResponse("Open the link that `crackdist review` printed when it started.", 403)
        own_origin = f"http://{request.headers['host']}"
        is_foreign = request.headers.get("sec-fetch-site") in ("same-site", "cross-site") and not is_start
        if is_foreign or request.headers.get("origin", own_origin) != own_origin:
            return PlainTextResponse("Only the review page itself may ask this.", 403)
        response = await call_next(request)
        response.headers.update(_HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        if is_start:
            response.set_cookie(self._cookie, self._token, httponly=True, samesite="strict")
        return response

    def _is_token(self, given: str | None) -> bool:
        return secrets.compare_digest((given or "").encode(errors="replace"), self._token.encode())
