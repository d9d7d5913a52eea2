"""The virus check of one message. It needs only the bytes, so it works where our own scan fails."""

from spamfilter.checks.antivirus.clamd_check import ClamdCheck
from spamfilter.checks.antivirus.file_check import FileCheck
from spamfilter.checks.antivirus.report import CLEAR, Report
from spamfilter.checks.antivirus.settings import AntivirusSettings


class VirusCheck:
    """With `blocking`, `run` never suspends, and so serves code that has no event loop."""

    def __init__(self, settings: AntivirusSettings, blocking: bool = False) -> None:
        self._clamd = ClamdCheck(settings, blocking) if settings.clamd else None
        self._files = FileCheck(settings, blocking) if settings.refuse_attachments else None

    async def run(self, raw: bytes, whole: bool, count: bool) -> Report:
        """Trouble is reported, not raised. `whole` says that `raw` is all of the message."""
        report = await self._clamd.run(raw, whole, count) if self._clamd else CLEAR
        if self._files and not report.failure:
            report = report.joined(await self._files.run(raw, whole, count))
        return report

    def close(self) -> None:
        if self._files:
            self._files.close()
