"""The milter for submissions. It lets a message pass or stops it, and never edits one."""

from spamfilter.facts import Envelope
from spamfilter.listeners.base import Listener
from spamfilter.listeners.milter import codec
from spamfilter.listeners.milter.mail import MilterHeader
from spamfilter.listeners.milter.session import MilterSession
from spamfilter.listeners.milter.settings import MilterSettings
from spamfilter.outgoing.settings import OutgoingSettings
from spamfilter.outgoing.submissions import Submissions
from spamfilter.pipeline import Pipeline


class OutgoingSession(MilterSession):
    NAME = "outgoing"

    def __init__(
        self,
        listener: Listener,
        settings: OutgoingSettings,
        pipeline: Pipeline,
        submissions: Submissions,
    ) -> None:
        super().__init__(listener, MilterSettings(), pipeline)
        self._submissions = submissions

    async def _answer(self, envelope: Envelope, header: MilterHeader, _: dict[str, str]) -> bytes:
        body = self._take_body()
        reply = await self._submissions.check(header.raw, body, envelope, self._whole)
        return codec.refusal(reply) if reply else codec.CONTINUE


serve = OutgoingSession.serve
