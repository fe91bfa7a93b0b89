"""The page runs code, so every request and WebSocket has to get past this first."""

import secrets

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

_REFUSAL = """<!doctype html>
<html lang="en"><title>Activation track</title><meta name="color-scheme" content="light dark">
<body style="font: 1.1rem/1.6 system-ui; max-width: 36rem; margin: 20vh auto; padding: 1rem">
<h1>Open the address from your terminal</h1>
<p><code>track serve</code> prints a new one each time it starts. Use all of it, with the
<code>?token=</code> part.</p>
<p>Anything that you typed while it was stopped is kept in this browser. It comes back when you
open that lesson again.</p>
"""


class Guard:
    def __init__(self, app: ASGIApp, port: int, token: str) -> None:
        self.app, self.token = app, token
        # For the command that opens a browser, which other users can see. It works only once.
        self.ticket = secrets.token_urlsafe(24)
        self.hosts = {f"{name}:{port}".removesuffix(":80") for name in ("127.0.0.1", "localhost")}
        self.cookie = f"track-{port}"  # a browser shares cookies between ports

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_unframed(message: Message) -> None:
            if message["type"] == "http.response.start":  # no other page may embed this one
                MutableHeaders(scope=message)["X-Frame-Options"] = "DENY"
            await send(message)

        app = self.app if scope["type"] == "lifespan" else self._choose(HTTPConnection(scope))
        await app(scope, receive, send_unframed)

    def _choose(self, request: HTTPConnection) -> ASGIApp:
        is_http = request.scope["type"] == "http"
        refusal = HTMLResponse(_REFUSAL, 403) if is_http else WebSocketClose()
        host = request.headers.get("host")
        origin = f"http://{host}"
        if host not in self.hosts or request.headers.get("origin", origin) != origin:
            return refusal
        offered = request.query_params.get("token", "")
        if is_http and _same(offered, self.ticket):
            self.ticket = secrets.token_urlsafe(24)
            return self._welcome(request)
        if is_http and _same(offered, self.token):
            return self._welcome(request)
        # Another page's <script> or <img> sends no Origin, but the browser says whose it is.
        ours = request.headers.get("sec-fetch-site", "none") in ("none", "same-origin")
        known = _same(request.cookies.get(self.cookie, ""), self.token)
        return self.app if ours and known else refusal

    def _welcome(self, request: HTTPConnection) -> Response:
        """Swaps the token for a cookie, which takes it out of the address bar."""
        response = RedirectResponse(request.url.remove_query_params("token"), 303)
        response.set_cookie(self.cookie, self.token, httponly=True, samesite="strict")
        return response


def _same(offered: str, secret: str) -> bool:
    return secrets.compare_digest(offered.encode(errors="replace"), secret.encode())
