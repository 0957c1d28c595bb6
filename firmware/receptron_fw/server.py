# The foreground: answers the host's commands, watches the teach buttons, and supervises sampling.
# No decision waits for anything here.
import json
from binascii import a2b_base64, b2a_base64

from . import store
from .controller import Controller, unload_tools
from .layout import LAYOUT
from .link import NO_TAG, PROTOCOL, Link, seal, unseal
from .program import NO_MEMORY, Refused, refusal
from .viper import const, unload, zeros

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .hardware import Hardware
    from .recorder import Recorder
    from .replay import Replay
    from .teach import Teacher
    from .upload import Upload

# What a person may type. The rest need a checksum, since a garbled one could do harm.
_TYPED = ("status", "restart", "reset", "undo", "forget", "teach")

_KEEP_TOOLS = ("begin", "put", "play", "feed")
_NEED_STACK = ("begin", "commit", "load", "time", "restart", "lesson", "teach", "undo", "forget")

_SUPERVISE_MS = const(10)
_WATCH_MS = const(200)
_STREAM_CELLS = const(192)
_STREAM_LEASE_MS = const(5000)  # a host that has gone is not sent samples for ever


def _text(data: "Any") -> str:
    return b2a_base64(data)[:-1].decode()


def _numbers(text: str) -> "list[int]":
    return [int(number) for number in text.split(",")]


class Server:
    def __init__(self, hardware: "Hardware", attended: bool = True) -> None:
        # Unless `attended`, it gets only the turns that a user's own program leaves it.
        self.control = Controller(hardware, attended)
        self._attended = attended
        self._hardware = hardware
        self.link = Link(hardware)
        self._last = ("", b"")  # a repeated request gets the same reply, and is not done twice
        self._upload: Upload | None = None
        self._replay: Replay | None = None
        self._stream: Recorder | None = None
        self._lease_ms = 0
        self._teacher: Teacher | None = None
        self._unsupervised_ms = 0
        self.is_short_of_stack = False

    def poll(self, wait_ms: int = _SUPERVISE_MS) -> None:
        # One turn of the main loop. Running short of memory must not end it, and stop control.
        # Requests are carried out from here, since the stack has room for only about 30 calls.
        try:
            line = self.link.read_line(wait_ms)
            request = self._new_request(line) if line else None
            if request:
                tag, text = request
                reply = self._carry_out(text)
                self._last = (tag, seal(tag, reply) if tag else reply.encode() + b"\r\n")
                self._hardware.send(self._last[1])
            self._unsupervised_ms += self._hardware.elapsed_ms()
            if self._unsupervised_ms >= _SUPERVISE_MS:
                elapsed_ms, self._unsupervised_ms = self._unsupervised_ms, 0
                self.control.supervise()
                self.control.counters()
                engine = self.control.engine
                if (self._teacher or (engine and engine.buttons)) and not self.is_short_of_stack:
                    self._teaching().tick(elapsed_ms)
                if self._stream:
                    self._send_samples(self._stream, elapsed_ms)
        except MemoryError:
            self.link.drop_line()
            self._stream = None
            self._hardware.tap(None, 0)
            self.do_unload()

    def _new_request(self, line: bytes) -> "list[str] | None":
        # Its tag, which is empty if it was typed, and its text. Any other line is answered here.
        if line[:1] != b"#":
            words = line.decode() if all(32 <= byte < 127 for byte in line) else ""
            if words.split(" ")[0] in _TYPED:
                return ["", words]
            reply = ("error [bad-request] type one of: %s\r\n" % ", ".join(_TYPED)).encode()
        else:
            try:
                request = unseal(line)
            except ValueError:
                request = None
            if request and request[0] != self._last[0]:
                self._last = ("", b"")
                return request
            reply = self._last[1] if request else seal(NO_TAG, "damaged")
        self._hardware.send(reply)
        return None

    def _carry_out(self, text: str) -> str:
        verb, *arguments = text.split(" ")
        command = getattr(self, "do_" + verb, None)
        try:
            if not command:
                raise refusal(
                    "outdated", "the firmware does not know that command; run `receptron flash`"
                )
            if self.is_short_of_stack and verb in _NEED_STACK:
                raise Refused(
                    "the board's own program is too many calls deep to leave room for that"
                )
            result = command(*arguments)
            # Text is base64, which needs no escaping; json.dumps would take most of a replay.
            return 'ok "' + result + '"' if isinstance(result, str) else "ok " + json.dumps(result)
        except Refused as error:
            return "error [%s] %s" % (error.code, error.args[0])
        except MemoryError:
            self.do_unload()
            return "error [no-memory] " + NO_MEMORY
        except OSError as error:
            self.do_unload()
            return "error [not-saved] it could not be saved (%s); the flash may be full" % error
        except (ValueError, TypeError, IndexError):
            return "error [bad-request] `%s` was given the wrong arguments" % verb
        finally:
            if verb not in _KEEP_TOOLS:
                unload_tools()

    def _teaching(self) -> "Teacher":
        if not self._teacher:
            from .teach import Teacher

            self._teacher = Teacher(self.control)
        return self._teacher

    def _send_samples(self, stream: "Recorder", elapsed_ms: int) -> None:
        self._lease_ms -= min(elapsed_ms, 100)  # a long request is not the host's silence
        if self._lease_ms < 0 or not self._hardware.tapped():
            self.do_stream("0")
            self._hardware.send(seal(NO_TAG, "ended"))
            return
        for _ in range(4):
            cells = stream.take(_STREAM_CELLS)
            if not cells:
                break
            lost = self.control.counters()["lost"]
            self._hardware.send(seal(NO_TAG, "samples %d %s" % (lost, _text(cells))))

    def do_hello(self) -> "Any":
        # A new host, so whatever the last one left unfinished is of no use.
        self.do_unload()
        if self._teacher:
            self._teacher.has_host = False
        return {"protocol": PROTOCOL, "layout": LAYOUT, "checksum": self.control.checksum()}

    def do_status(self) -> "Any":
        facts = self.control.status()
        facts["lesson"] = self._teacher and self._teacher.subject()
        return facts

    def do_restart(self) -> "Any":
        self.do_unload()
        try:
            self.control.live()
            self.control.stored()  # it is running already, so nothing need be disturbed
        except Refused:
            self.control.start()
        self.control.live()
        return self.do_status()

    def do_reset(self, outputs: str = "65535") -> None:
        if self.control.reset_latches(int(outputs)):
            raise refusal(
                "latched", "a latch is still set: its cause is there, or a fault or lesson hides it"
            )

    def do_get(self, offset: str) -> "str | None":
        data = self._hardware.read_store(max(0, min(int(offset), store.MAX_BYTES)), 1080)
        return None if data is None else _text(data)

    def do_begin(self, size: str) -> None:
        self.do_unload()
        # Code first, into the gaps that it left. The file then gets memory that is in one piece.
        from . import loader  # noqa: F401
        from .upload import Upload

        self._upload = Upload(self._hardware, int(size))

    def _uploading(self) -> "Upload":
        if not self._upload:
            raise refusal("interrupted", "the upload was interrupted")
        return self._upload

    def do_put(self, offset: str, text: str) -> None:
        self._uploading().put(int(offset), a2b_base64(text))

    def do_commit(self) -> "Any":
        try:
            from .installer import install

            self._uploading().finish()
            return install(self.control, self._uploading())
        finally:
            self.do_unload()

    def do_time(self, text: str = "") -> "Any":
        # Of the replay's program: on these frames, or on its worst.
        from .stopwatch import Stopwatch

        engine = self._replaying().engine
        stopwatch = Stopwatch(engine, self._hardware)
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
            self._replay = Replay(self._uploading(), _numbers(watch), compact, int(every_frames))
        finally:
            self._drop_upload()

    def do_play(self, text: str = "") -> str:
        # With no rows, goes on with the last ones.
        replay = self._replaying()
        if text:
            replay.add(a2b_base64(text))
        records = _text(replay.play())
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
        self.control.expect(int(checksum))
        if not self.control.counters()["frames"]:
            self.control.await_frame()
        words = self.control.snapshot()
        return [words[word] for word in _numbers(watch)]

    def do_feed(self, checksum: str, watch: str, codes: str) -> "Any":
        first = self.control.expect(int(checksum)).sampling.first_fed
        self.control.feed(dict(enumerate(_numbers(codes), first)))
        self.control.await_frame()
        if self._teacher:
            self._teacher.renew()
            self._teacher.observe()
        return [self.control.counters()["frames"], self.do_peek(checksum, watch)]

    def do_stream(self, every_frames: str, checksum: str = "0", watch: str = "") -> None:
        from .recorder import RING_CELLS, Recorder

        self._hardware.tap(None, 0)
        self._stream = None
        if 0 < int(every_frames) < 1 << 29:
            engine = self.control.expect(int(checksum))
            self._stream = Recorder(engine, _numbers(watch), int(every_frames), zeros(RING_CELLS))
            self._hardware.tap(self._stream, int(every_frames))
            self.do_renew()

    def do_renew(self) -> bool:
        self._lease_ms = _STREAM_LEASE_MS
        return bool(self._stream)

    def do_lesson(self, *name: str) -> "Any":
        # With a class, starts one. Without, ends it.
        teacher = self._teaching()
        return teacher.begin(teacher.find(" ".join(name))) if name else teacher.end(True)

    def do_teach(self, *name: str) -> "Any":
        self.do_lesson(*name or ("",))
        for _ in range(5):
            self._teaching().watch(1 << 29, _WATCH_MS)
        return self._teaching().end(True)

    def do_observe(self, most_frames: str) -> int:
        return self._teaching().watch(int(most_frames), _WATCH_MS if self._attended else 0)

    def do_abandon(self) -> None:
        self._teaching().end(False)

    def do_forget(self, *name: str) -> "Any":
        return self._teaching().forget(" ".join(name))

    def do_undo(self) -> "Any":
        return self._teaching().undo()
