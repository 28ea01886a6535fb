"""What the server tells or asks the user unprompted. Nothing is said twice."""

import asyncio
from collections.abc import Iterable

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from chattrail._core import settings_edits
from chattrail._core.markdown import notification_text
from chattrail._core.model import Problem, ProblemKind
from chattrail._core.text import counted
from chattrail._core.wording import agent_name
from chattrail._history import History
from chattrail.types import MovedFolder

_WORTH_A_WARNING = (
    ProblemKind.CORRUPT,
    ProblemKind.FORBIDDEN,
    ProblemKind.UNKNOWN_LAYOUT,
    ProblemKind.SETTINGS,
)


class Notices:
    def __init__(self, server: LanguageServer, history: History) -> None:
        self._server = server
        self._history = history
        self._said: set[str] = set()

    def say(self, text: str, kind: types.MessageType = types.MessageType.Warning) -> None:
        if text not in self._said:
            self._said.add(text)
            self._server.window_show_message(
                types.ShowMessageParams(type=kind, message=notification_text(text))
            )

    async def tell_news(self, problems: Iterable[Problem]) -> None:
        """One warning for each kind of trouble with a whole store; `status` lists them all."""
        serious = {p.kind: p for p in problems if p.kind in _WORTH_A_WARNING}
        for problem in serious.values():
            self.say(f"Chattrail: {problem}")
        for notice in await asyncio.to_thread(self._history._notices):
            self.say(notice, types.MessageType.Info)

    async def make_offers(self, folders: tuple[str, ...]) -> None:
        window = self._server.client_capabilities.window
        if window is None or window.show_message is None:
            return
        moves = await asyncio.to_thread(self._history._moved_folders, folders)
        await asyncio.gather(*map(self._offer_link, moves), self._offer_agents())

    async def _offer_link(self, moved: MovedFolder) -> None:
        question = (
            f"{moved.old} is gone, and had {counted(moved.chats, 'chat')}. It seems to have moved"
            f" to {moved.new}: {moved.reason}. Show its chats here?"
        )
        if await self._ask_once(f"link {moved.old} {moved.new}", question, "Link"):
            await asyncio.to_thread(self._history.link, moved.old, moved.new)

    async def _offer_agents(self) -> None:
        agents = await asyncio.to_thread(self._history._unread_agents)
        names = " and ".join(map(agent_name, agents))
        question = f"Chattrail found chats of {names} on this machine. Add them to your history?"
        if agents and await self._ask_once("other agents", question, "Add Them"):
            await asyncio.to_thread(
                settings_edits.read_other_agents, self._history._machine.settings_path
            )

    async def _ask_once(self, topic: str, question: str, yes: str) -> bool:
        if not await asyncio.to_thread(self._history._is_first_time, topic):
            return False
        params = types.ShowMessageRequestParams(
            type=types.MessageType.Info,
            message=notification_text(question),
            actions=[types.MessageActionItem(title=title) for title in (yes, "No")],
        )
        try:
            answer = await self._server.window_show_message_request_async(params)
        except JsonRpcException:
            return False
        return answer is not None and answer.title == yes
