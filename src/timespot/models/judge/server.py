"""A judge behind an OpenAI-compatible server."""

import base64
import io
import os
from collections.abc import Awaitable, Callable, Sequence
from functools import cache
from ssl import SSLContext
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import urlsplit

from timespot.core.errors import UsageError
from timespot.models.judge import prompts
from timespot.models.judge.address import KEY, destination, elsewhere
from timespot.models.judge.base import Exhibit, Frame, JudgeFailed, Reply, Sighting, as_plain, too_slow

if TYPE_CHECKING:
    from openai import AsyncOpenAI

T = TypeVar("T")

_HEADERS = frozenset("accept accept-encoding connection content-length content-type host user-agent".split())
"""All that are sent. The client adds others from its own variables, which are meant for OpenAI alone."""
_OPTIONAL = ("logprobs", "top_logprobs"), ("temperature",), ("response_format",)
"""In the order in which they are given up, if a server refuses a request. Reasoning models refuse the first two."""
_RETRIES = 2  # by the client, after a lost connection, a rate limit or a server's error


@cache
def _certificates() -> SSLContext:
    """Reading them takes longer than a call to a quick server."""
    from httpx2 import create_ssl_context

    return create_ssl_context()


class ServerJudge:
    frames, side_by_side, candidates = 12, 4, 24

    def __init__(self, url: str, model: str | None) -> None:
        self._url, self._model, self._place, self._given_up = url, model, urlsplit(url).netloc, 0
        is_openai = elsewhere(url) == "https://api.openai.com"
        self._key = (os.environ.get(KEY) or os.environ.get("OPENAI_API_KEY", "") * is_openai).strip()
        if not self._key.isascii() or not self._key.isprintable():
            raise UsageError(f"{KEY} holds a character that no key has.")

    @property
    def host(self) -> str | None:
        return destination(self._url, self._model)

    def identify(self, seconds: float) -> tuple[str, str]:
        async def only_model(client: "AsyncOpenAI") -> str:
            if len(names := [as_plain(model.id) for model in (await client.models.list()).data]) != 1:
                cause = f"The server at {self._place} has {len(names)} models: {as_plain(', '.join(names)) or 'none'}."
                raise JudgeFailed(cause, "Name one that takes pictures.", kind="judge-model")
            return names[0]

        self._model = self._model or self._call(only_model, seconds)
        return f"{self._model} at {self._place}", repr((self._url, self._model, prompts.LOOK, prompts.ANSWER))

    def look(self, sentences: Sequence[str], frames: Sequence[Frame], seconds: float) -> list[Sighting]:
        reply, tokens = self._chat(prompts.to_look(sentences, frames), seconds)
        return prompts.sightings_in(reply, tokens, len(sentences), len(frames))

    def answer(self, question: str, exhibits: Sequence[Exhibit], seconds: float) -> Reply:
        return prompts.reply_in(self._chat(prompts.to_answer(question, exhibits), seconds)[0], exhibits)

    def _chat(self, prompt: prompts.Prompt, seconds: float) -> tuple[str, list[prompts.Token]]:
        import openai

        content: list[dict[str, Any]] = [{"type": "text", "text": prompt.text}]
        if prompt.picture:
            prompt.picture.save(jpeg := io.BytesIO(), "JPEG", quality=85)
            url = f"data:image/jpeg;base64,{base64.b64encode(jpeg.getvalue()).decode()}"
            content.insert(0, {"type": "image_url", "image_url": {"url": url}})
        form = {"type": "json_schema", "json_schema": {"name": "reply", "strict": True, "schema": prompt.schema}}
        request: dict[str, Any] = {"model": self._model, "messages": [{"role": "user", "content": content}]}
        request |= {"response_format": form, "temperature": 0, "logprobs": True, "top_logprobs": 5}

        async def chat(client: "AsyncOpenAI") -> tuple[str, list[prompts.Token]]:
            given_up = self._given_up
            while True:
                sent = {key: request[key] for key in request if not any(key in each for each in _OPTIONAL[:given_up])}
                try:
                    choice = (await client.chat.completions.create(**sent)).choices[0]
                    break
                except (openai.BadRequestError, openai.UnprocessableEntityError):
                    if (given_up := given_up + 1) > len(_OPTIONAL):
                        raise
            self._given_up, tokens = given_up, getattr(choice.logprobs, "content", None) or ()
            rivals = ([(str(each.token), float(each.logprob)) for each in t.top_logprobs or ()] for t in tokens)
            return str(choice.message.content or ""), list(map(prompts.Token, (str(t.token) for t in tokens), rivals))

        return self._call(chat, seconds)

    def _call(self, work: Callable[["AsyncOpenAI"], Awaitable[T]], seconds: float) -> T:
        """Only the asynchronous client can be cut off in the midst of a slow reply, or of its wait to try again."""
        import anyio
        import openai
        from anyio.from_thread import start_blocking_portal

        async def run() -> T:
            # Neither a redirect nor a proxy may take frames to a place that the user was not told of.
            http = openai.DefaultAsyncHttpxClient(
                follow_redirects=False,
                trust_env=bool(elsewhere(self._url)),
                verify=_certificates(),
                event_hooks={"request": [self._set_headers]},
            )
            client = openai.AsyncOpenAI(
                base_url=self._url,
                api_key="-",
                max_retries=_RETRIES,
                timeout=openai.Timeout(None, connect=5),  # its own would start a slow reply again after ten minutes
                http_client=http,
            )
            async with client:
                with anyio.fail_after(seconds):
                    return await work(client)

        try:
            with start_blocking_portal() as portal:  # a notebook's own loop may be running on this thread
                return portal.call(run)
        except TimeoutError:
            raise too_slow() from None
        except openai.APIStatusError as error:
            said = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
            said = as_plain(str(said).replace(self._key, "…") if self._key else str(said), 160)
            remedy = f"Put its key in {KEY}." * (error.status_code in (401, 403))
            cause = f"The judge at {self._place} replied with the error {error.status_code}: “{said}”."
            raise JudgeFailed(cause, remedy, kind="judge-down") from None
        except openai.APIConnectionError:
            raise JudgeFailed(f"The judge at {self._place} cannot be reached.", kind="judge-down") from None
        except (openai.OpenAIError, AttributeError, LookupError, TypeError, ValueError):  # the client checks no reply
            cause = f"What is at {self._url} does not reply as an OpenAI-compatible server does."
            raise JudgeFailed(cause, kind="judge-down") from None

    async def _set_headers(self, request: Any) -> None:
        for name in set(request.headers) - _HEADERS:
            del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"
