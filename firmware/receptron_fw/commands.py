# The commands of docs/protocol.md, except the two that server.py answers itself. This is in memory
# only while a host uses it.
from binascii import a2b_base64, b2a_base64, hexlify

from .layout import MAX_STORED_BYTES, UNCHANGED
from .link import NO_TAG, seal
from .program import Refused, refusal
from .viper import collect, const, unload, zeros

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .engine import Engine
    from .recorder import Recorder
    from .replay import Replay
    from .scoping import Scoping
    from .server import Server
    from .upload import Upload

_MOST_ENTRIES = const(16)  # of the log, in one reply
_WATCH_MS = const(200)
_STREAM_CELLS = const(192)
_STREAM_LEASE_MS = const(5000)  # a host that has gone is not sent samples for ever


def _text(data: "Any") -> str:
    return b2a_base64(data)[:-1].decode()


def _numbers(text: str) -> "list[int]":
    return [int(number) for number in text.split(",") if text]


class Commands:
    def __init__(self, server: "Server") -> None:
        self._server, self._control = server, server.control
        self._hardware = server.control.hardware
        self._upload: Upload | None = None
        self._replay: Replay | None = None
        self._stream: Recorder | Scoping | None = None
        self._lease_ms = 0

    def is_in_use(self) -> bool:
        return bool(self._upload or self._replay or self._stream)

    def _expect(self, checksum: str) -> "Engine":
        # Slots and words mean something only in the program that the host has in mind.
        engine = self._control.live()
        if int(checksum) != self._control.checksum():
            raise refusal("config-changed", "the board's config has changed")
        return engine

    def end_stream(self) -> None:
        self._hardware.tap(None, 0)
        if self._stream:
            self._stream.close()
        self._stream = None
        unload("scoping", "scope")

    def send_samples(self, elapsed_ms: int) -> None:
        stream = self._stream
        if not stream:
            return
        self._lease_ms -= min(elapsed_ms, 100)  # a long request is not the host's silence
        if self._lease_ms < 0 or not self._hardware.tapped():
            self.end_stream()
            self._hardware.send(seal(NO_TAG, "ended"))
            return
        for _ in range(4):
            cells = stream.take(_STREAM_CELLS)
            if not cells:
                break
            lost = self._control.counters()["lost"]
            self._hardware.send(seal(NO_TAG, "samples %d %s" % (lost, _text(cells))))

    def do_restart(self) -> "Any":
        self.do_unload()
        try:
            self._control.live()
            self._control.stored()  # it is running already, so nothing need be disturbed
        except Refused:
            self._control.is_restarted = True
            self._control.start()
        self._control.live()
        return self._server.do_status()

    def do_reset(self, outputs: str = "65535") -> None:
        from . import live

        if live.reset_latches(self._control, int(outputs)):
            raise refusal(
                "latched", "a latch is still set: its cause is there, or a fault or lesson hides it"
            )

    def do_get(self, offset: str) -> "str | None":
        data = self._hardware.read_store(max(0, min(int(offset), MAX_STORED_BYTES)), 1080)
        return None if data is None else _text(data)

    def do_begin(self, size: str) -> None:
        self.do_unload()
        server, engine = self._server, self._control.engine
        if server.teacher and not (server.teacher.subject() or (engine and engine.buttons)):
            server.teacher = None  # for its memory
            unload("teach", "lesson")
        # Code first, into the gaps that it left. The file then gets memory that is in one piece.
        collect()
        from . import loader  # noqa: F401
        from .upload import Upload

        self._upload = Upload(self._hardware, int(size))

    def _uploading(self) -> "Upload":
        if not self._upload:
            raise refusal("interrupted", "the upload was interrupted")
        return self._upload

    def do_put(self, offset: str, text: str) -> None:
        self._uploading().put(int(offset), a2b_base64(text))

    def do_commit(self, values: str = "") -> "Any":
        try:
            from .installer import install

            self._uploading().finish()
            return install(self._control, self._uploading(), a2b_base64(values))
        finally:
            self.do_unload()

    def do_drivers(self, name: str, is_uploaded: str = "") -> int:
        # The checksum of this file of them.
        from . import installer

        try:
            upload = self._uploading() if is_uploaded else None
            return installer.drivers(self._control, "drivers-%08x" % int(name[-8:], 16), upload)
        finally:
            self.do_unload()

    def do_set(self, name: str = "", billionths: str = "") -> "Any":
        # Returns all that have been set.
        from . import live, settings

        if name:
            settings.change(self._control, name, int(billionths) if billionths else None)
            if self._control.engine:
                live.await_frame(self._control)
        return settings.saved(self._control)

    def do_id(self) -> str:
        return hexlify(self._hardware.workshop().unique_id()).decode()

    def do_log(self, first: str, unix_ms: str = "") -> "Any":
        from .log_reading import report, totals

        log = self._control.log
        if not log:
            return None
        if log.file and unix_ms:
            log.file.set_clock(int(unix_ms))
        found = report(log, int(first), _MOST_ENTRIES)
        found["totals"], found["is_exact"] = totals(log), log.is_exact
        found["problem"] = log.file.problem if log.file else ""
        return found

    def do_kept(self, name: str, offset: str) -> str:
        if name not in ("log", "log-old"):
            raise ValueError
        return _text(self._hardware.workshop().read_saved(name, max(0, int(offset)), 1080))

    def do_glance(self, watch: str, first: str, most: str) -> "Any":
        # As `peek` and `log` together, for a host that asks all day. It holds up no decision, so
        # its words may be from more than one frame.
        from .log_reading import report

        control, words = self._control, None
        news = control.log and report(control.log, int(first), min(int(most), _MOST_ENTRIES))
        if control.engine and control.counters().get("frames"):
            self._hardware.show_latest()
            words = [
                control.engine.words[word % len(control.engine.words)] for word in _numbers(watch)
            ]
        return [control.checksum(), words, news]

    def do_zero(self, checksum: str, words: str) -> None:
        from . import live

        self._expect(checksum)
        live.clear_counts(self._control, _numbers(words))

    def do_time(self, text: str = "") -> "Any":
        # Of the replay's program: on these frames, or on its worst.
        from .stopwatch import Stopwatch

        engine = self._replaying().engine
        stopwatch = Stopwatch(engine, self._hardware.workshop())
        if text:
            return stopwatch.mean_ns(a2b_base64(text))
        return stopwatch.worst().frame_ns(engine.sampling.frame_ns)

    def _replaying(self) -> "Replay":
        if not self._replay:
            raise refusal("interrupted", "the replay was interrupted")
        return self._replay

    def do_load(self, watch: str, form: str = "", every_frames: str = "1") -> None:
        from .replay import Replay

        try:
            self._uploading().finish()
            compact = {"fast": False, "compact": True}.get(form)
            if compact is None and self._hardware.has_spare_memory:
                compact = False
            self._replay = Replay(
                self._uploading(), _numbers(watch), compact, int(every_frames), self._control.engine
            )
        finally:
            self._drop_upload()

    def do_play(self, text: str = "") -> str:
        # With no rows, goes on with the last ones.
        replay = self._replaying()
        if text:
            replay.add(a2b_base64(text))
        records = _text(replay.play(self._hardware.keep_up))
        return ("done " if replay.done() else "more ") + records

    def _drop_upload(self) -> None:
        if self._upload:
            self._upload.drop()
        self._upload = None
        unload("upload")

    def do_unload(self) -> None:
        self._drop_upload()
        if self._replay:
            self._replay.engine.memory.release()
        self._replay = None
        unload("replay")

    def do_peek(self, checksum: str, watch: str) -> "list[int]":
        from . import live

        self._expect(checksum)
        if not self._control.counters()["frames"]:
            live.await_frame(self._control)
        words = live.snapshot(self._control)
        return [words[word] for word in _numbers(watch)]

    def do_feed(self, checksum: str, watch: str, codes: str) -> "Any":
        from . import live

        first = self._expect(checksum).sampling.first_fed
        fed = enumerate(_numbers(codes), first)
        live.feed(self._control, {slot: code for slot, code in fed if code != UNCHANGED})
        live.await_frame(self._control)
        if self._server.teacher:
            self._server.teacher.renew()
            self._server.teacher.observe()
        return [self._control.counters()["frames"], self.do_peek(checksum, watch)]

    def do_stream(self, every_frames: str, checksum: str = "0", watch: str = "") -> None:
        from .recorder import RING_CELLS, Recorder

        self.end_stream()
        if 0 < int(every_frames) < 1 << 29:
            engine = self._expect(checksum)
            self._stream = Recorder(engine, _numbers(watch), int(every_frames), zeros(RING_CELLS))
            self._hardware.tap(self._stream, int(every_frames))
            self.do_renew()

    def do_scope(self, checksum: str, frames: str, atoms: str = "") -> None:
        self.end_stream()
        from .scoping import Scoping

        engine = self._expect(checksum)
        self._stream = Scoping(self._hardware, engine, _numbers(frames), _numbers(atoms))
        self._hardware.tap(self._stream, self._stream.every_frames)
        self.do_renew()

    def do_scans(self, offset_frames: str) -> "Any":
        if not (self.do_renew() and self._hardware.tapped() and hasattr(self._stream, "fetch")):
            raise refusal("interrupted", "the capture was interrupted")
        facts, data = self._stream.fetch(int(offset_frames))  # type: ignore[union-attr]
        return [facts, _text(data)]

    def do_trip(self, checksum: str, offset_frames: str) -> "Any":
        trips = self._expect(checksum).trips
        if not trips:
            raise Refused("its config has no [capture] section")
        count, ring = trips.last()
        facts, data = ring.facts(), ring.kept(int(offset_frames))
        # If another trip has ended meanwhile, the count tells the host to start again.
        facts["count"] = count if trips.last()[0] == count else -1
        return [facts, _text(data)]

    def do_renew(self) -> bool:
        self._lease_ms = _STREAM_LEASE_MS
        return bool(self._stream)

    def do_lesson(self, *name: str) -> "Any":
        # With a class, starts one. Without, ends it.
        teacher = self._server.teaching()
        return teacher.begin(teacher.find(" ".join(name))) if name else teacher.end(True)

    def do_teach(self, *name: str) -> "Any":
        self.do_lesson(*name or ("",))
        for _ in range(5):
            self._server.teaching().watch(1 << 29, _WATCH_MS)
        return self._server.teaching().end(True)

    def do_observe(self, most_frames: str) -> int:
        return self._server.teaching().watch(
            int(most_frames), _WATCH_MS if self._control.attended else 0
        )

    def do_abandon(self) -> None:
        self._server.teaching().end(False)

    def do_forget(self, *name: str) -> "Any":
        return self._server.teaching().forget(" ".join(name))

    def do_undo(self) -> "Any":
        return self._server.teaching().undo()
