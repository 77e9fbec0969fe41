"""A view as the text after `?view=` in an address.

The text holds the view itself. Bulky values, such as a large lasso, stay in the project under their hash.
"""

import base64
import hashlib
import json
import zlib
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from param.parameterized import batch_call_watchers

from dashboard.review.store import MAX_VIEW_BYTES, Store
from flodr_core.errors import InputError

if TYPE_CHECKING:
    from dashboard.state import State

INLINE_BYTES = 1_300  # about 1,750 characters; chats and proxies start to cut addresses at 2,000
REMEMBERED_BYTES = 32 << 20


@dataclass
class SavedView:
    fit_id: str
    data_id: str
    snapshot: dict[str, Any]

    def show(self, state: "State") -> str:
        """Restore as much as still holds. Returns a sentence about what does not, or nothing."""
        project, view, remark = state.project, self.snapshot, ""
        if self.data_id != project.data_id:
            return "That view belongs to an earlier fit, made from other data, and cannot be shown."
        if refitted := self.fit_id != project.fit_id:
            # Positions mean nothing on another layout, and consent to see a failed field was for that fit.
            view = view | {"viewport": None, "point": None, "path": [], "show_anyway": False}
            remark = "That view was made on an earlier fit. These are the same rows on the current map."
        with batch_call_watchers(state):
            try:
                state.restore(view)
            except InputError:
                if lost := [name for name in view if not _restored(state, name, view[name])]:
                    remark += f" Part of the view is no longer in this project: {', '.join(lost)}."
            if refitted and state.row is not None:
                state.inspect_row(state.row)
        return remark.strip()


class Links:
    def __init__(self, store: Store) -> None:
        self.store = store
        self._recent: dict[
            str, bytes
        ] = {}  # saves writing a part again, and is all that a read-only project has

    def encode(self, snapshot: dict[str, Any]) -> str:
        project = self.store.project
        inline = dict(snapshot)
        kept: dict[str, str] = {}
        # Largest first, and each on its own: a zoom then changes the address but stores nothing new.
        by_size = sorted(inline, key=lambda name: len(json.dumps(inline[name])))
        while (
            len(packed := _pack([project.fit_id, project.data_id, inline, kept])) > INLINE_BYTES and by_size
        ):
            name = by_size.pop()
            kept[name] = self._keep(_pack(inline.pop(name)))
        return base64.urlsafe_b64encode(packed).decode().rstrip("=")

    def decode(self, text: str) -> SavedView:
        try:
            fit_id, data_id, inline, kept = _unpack(base64.urlsafe_b64decode(text + "=="))
            snapshot = inline | {name: _unpack(self._fetch(key)) for name, key in kept.items()}
        except InputError:
            raise
        except (ValueError, TypeError, AttributeError, RecursionError, zlib.error):
            raise InputError("This link is damaged or was cut short.") from None
        return SavedView(str(fit_id), str(data_id), snapshot)

    def _keep(self, part: bytes) -> str:
        key = hashlib.sha256(part).hexdigest()[:20]
        if key not in self._recent and self.store.writable:
            with suppress(InputError):  # on a full disk, the link still works while this server runs
                self.store.keep_link_part(key, part)
        self._recent[key] = self._recent.pop(key, part)
        while sum(map(len, self._recent.values())) > REMEMBERED_BYTES:
            del self._recent[next(iter(self._recent))]
        return key

    def _fetch(self, key: str) -> bytes:
        if part := self._recent.get(key) or self.store.link_part(key):
            return part
        raise InputError("This link holds a selection that the project does not have.")


def _restored(state: "State", name: str, value: Any) -> bool:
    try:
        state.restore({name: value})
    except InputError:
        return False
    return True


def _pack(value: Any) -> bytes:
    return zlib.compress(json.dumps(value, separators=(",", ":")).encode(), 1)


def _unpack(packed: bytes) -> Any:
    reader = zlib.decompressobj()
    text = reader.decompress(packed, MAX_VIEW_BYTES)
    if not reader.eof:
        raise ValueError("cut short, or too large")
    return json.loads(text)
