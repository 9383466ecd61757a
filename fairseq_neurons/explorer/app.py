"""The web application. It keeps nothing about a visitor, so no tab can disturb another."""

import logging
import mimetypes
import secrets
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from importlib.resources import files
from typing import Any

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from fairseq_neurons.explorer import copied_code, insides, picks, requests, translations, units
from fairseq_neurons.explorer.explored_model import ExploredModel
from fairseq_neurons.runtime.errors import InputError

logger = logging.getLogger(__name__)

MAX_BYTES = 64 << 10  # of a request
_HOSTS = ["127.0.0.1", "localhost"]  # at any port, since `ssh -L` may change it
_WRONG_TOKEN = "This address lacks the explorer's token: open the whole address that fairseq-neurons-explore printed."
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
_FIELDS = {"text": "The sentence", "other": "The second sentence"}


@dataclass(frozen=True)
class Endpoint:
    request: type[requests.ModelRequest]
    answer: Callable[[ExploredModel, Any], dict[str, Any]]
    reads_corpus: bool = False  # that may take long, so it runs beside the questions about a sentence


QUESTIONS = {
    "translation": Endpoint(requests.SentenceRequest, translations.compare),
    "attribution": Endpoint(requests.AttributionRequest, translations.attribute),
    "picks": Endpoint(requests.SentenceRequest, picks.picks),
    "corpus": Endpoint(requests.SiteRequest, units.read_corpus, reads_corpus=True),
    "units": Endpoint(requests.UnitsRequest, units.find, reads_corpus=True),
    "facts": Endpoint(requests.FactsRequest, units.facts, reads_corpus=True),
    "values": Endpoint(requests.ValuesRequest, insides.values),
    "patching": Endpoint(requests.PatchingRequest, insides.patching),
    "lenses": Endpoint(requests.SentenceRequest, insides.lenses),
    "recipes": Endpoint(requests.SentenceRequest, copied_code.recipes),
}


def make_app(explored_models: Sequence[ExploredModel], token: str, notice: str = "") -> Starlette:
    """`notice` stands at the top of the page."""
    explorer = _Explorer(explored_models, token, notice)
    routes = [
        Route("/", explorer.page),
        Route("/api/{name}", explorer.ask, methods=["POST"]),
        Route("/{folder}/{name}", explorer.file),
    ]
    return Starlette(routes=routes, middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=_HOSTS)])


class _Explorer:
    def __init__(self, explored_models: Sequence[ExploredModel], token: str, notice: str) -> None:
        self._explored_models = {explored.name: explored for explored in explored_models}
        self._token = token
        self._notice = notice
        self._files = _package_files()

    async def page(self, request: Request) -> Response:
        if not self._is_token(request.query_params.get("token", "")):
            return PlainTextResponse(_WRONG_TOKEN, 403, _HEADERS)
        return Response(self._files["static", "index.html"], headers=_HEADERS, media_type="text/html")

    async def file(self, request: Request) -> Response:
        """The package's own scripts and styles, which are no secret."""
        folder = request.path_params["folder"]
        name = request.path_params["name"]
        if (folder, name) not in self._files:
            return PlainTextResponse("There is no such file.", 404, _HEADERS)
        kind = "text/javascript" if name.endswith(".js") else mimetypes.guess_type(name)[0]
        return Response(self._files[folder, name], headers=_HEADERS, media_type=kind)

    async def ask(self, request: Request) -> Response:
        name = request.path_params["name"]
        if not self._is_token(request.headers.get("Authorization", "").removeprefix("token ")):
            return _refusal(403, _WRONG_TOKEN)
        if name == "models":
            models = [each.description for each in self._explored_models.values()]
            return JSONResponse({"models": models, "notice": self._notice or None}, headers=_HEADERS)
        if name not in QUESTIONS:
            return _refusal(404, "The explorer knows no such question: reload the page.")
        body = b""
        try:
            async for part in request.stream():
                body += part
                if len(body) > MAX_BYTES:
                    return _refusal(413, f"The request is over {MAX_BYTES >> 10} KiB: shorten the text, or drop edits.")
        except ClientDisconnect:
            return _refusal(400, "The request broke off: try again.")
        return await run_in_threadpool(self._answer, QUESTIONS[name], body)

    def _answer(self, endpoint: Endpoint, body: bytes) -> Response:
        try:
            request = endpoint.request.model_validate_json(body)
            if request.model not in self._explored_models:
                raise InputError(f"there is no model '{request.model}': choose from {', '.join(self._explored_models)}")
            explored = self._explored_models[request.model]
            with nullcontext() if endpoint.reads_corpus else explored.lock:
                return JSONResponse(endpoint.answer(explored, request), headers=_HEADERS)
        except ValidationError as error:
            return _refusal(400, _first_problem(error))
        except InputError as error:
            return _refusal(400, translations.as_sentence_case(error))
        except Exception as error:
            logger.warning(f"a request failed with {type(error).__name__}: {error}", exc_info=True)
            return _refusal(500, f"The model failed on this request ({type(error).__name__}): see the terminal.")

    def _is_token(self, given: str) -> bool:
        return secrets.compare_digest(given.encode(), self._token.encode())


def _package_files() -> dict[tuple[str, str], bytes]:
    """Read once, so that no request ever leads to the disk."""
    folders = {
        "static": files("fairseq_neurons.explorer") / "static",
        "shared": files("fairseq_neurons.report") / "templates",
    }
    found = {}
    for name, folder in folders.items():
        for file in folder.iterdir():
            if file.is_file() and (name == "static" or file.name.endswith((".js", ".css"))):
                found[name, file.name] = file.read_bytes()
    return found


def _refusal(status: int, problem: str) -> Response:
    return JSONResponse({"problem": " ".join(problem.split())}, status, _HEADERS)


def _first_problem(error: ValidationError) -> str:
    first = error.errors()[0]
    place = first["loc"]
    problem = first["msg"].removeprefix("Value error, ")
    what = "The request"
    if place and place[-1] in _FIELDS:
        what = _FIELDS[str(place[-1])]
    elif place:
        what = f"The request's '{str(place[0])[:40]}'"
    return f"{what} cannot be used: {problem[:1].lower()}{problem[1:200]}."
