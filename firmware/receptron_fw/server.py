# The foreground: answers the host's commands, watches the teach buttons, and supervises sampling.
# No decision waits for anything here.
import json

from .controller import Controller
from .layout import LAYOUT
from .link import NO_TAG, PROTOCOL, Link, seal, unseal
from .program import NO_MEMORY, Refused, refusal
from .viper import const, unload

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .commands import Commands
    from .hardware import Hardware
    from .teach import Teacher

# Commands. On a board, a tuple of strings would take 32 bytes more for each.
# What a person may type. The rest need a checksum, since a garbled one could do harm.
_TYPED = "status, restart, reset, undo, forget, teach"
_KEEP_TOOLS = "begin, put, play, feed, peek, renew, get, observe, scans, trip, glance"
_NEED_STACK = "begin, commit, load, time, restart, lesson, teach, undo, forget, set, drivers"

_SUPERVISE_MS = const(10)
_KEEP_COMMANDS_MS = const(3000)  # after the last of them


class Server:
    def __init__(self, hardware: "Hardware", attended: bool = True) -> None:
        # Unless `attended`, it gets only the turns that a user's own program leaves it.
        self.control = Controller(hardware, attended)
        self._hardware = hardware
        self.link = Link(hardware)
        self._last = ("", b"")  # a repeated request gets the same reply, and is not done twice
        self._commands: Commands | None = None
        self._unused_ms = 0
        self.teacher: Teacher | None = None
        self._unsupervised_ms = 0

    def poll(self, wait_ms: int = _SUPERVISE_MS) -> None:
        # One turn of the main loop. Running short of memory must not end it, and stop control.
        # Requests are carried out from here, since the stack has room for only about 30 calls.
        try:
            for service in self.control.services.values():
                wait_ms = min(wait_ms, service.tick())
            line = self.link.read_line(wait_ms)
            request = self._new_request(line) if line else None
            if request:
                tag, text = request
                reply = self._carry_out(text)
                self._last = (tag, seal(tag, reply) if tag else reply.encode() + b"\r\n")
                self._hardware.send(self._last[1])
                self._tidy_after(text[:9].split(" ")[0])
            self._unsupervised_ms += self._hardware.elapsed_ms()
            if self._unsupervised_ms >= _SUPERVISE_MS:
                elapsed_ms, self._unsupervised_ms = self._unsupervised_ms, 0
                self.control.supervise()
                self.control.counters()
                engine = self.control.engine
                if (
                    self.teacher or (engine and engine.buttons)
                ) and not self.control.is_short_of_stack:
                    self.teaching().tick(elapsed_ms)
                if self._commands:
                    self._commands.send_samples(elapsed_ms)
                    self._unused_ms += elapsed_ms
                    if self._unused_ms > _KEEP_COMMANDS_MS and not self._commands.is_in_use():
                        self._drop_commands()
                        self.control.free_memory()
        except MemoryError:
            self.link.drop_line()
            if self._commands:
                self._commands.end_stream()
            self._unload()

    def _unload(self) -> None:
        if self._commands:
            self._commands.do_unload()

    def _drop_commands(self) -> None:
        if not (self._commands and self._commands.is_in_use()):
            self._commands = None
            unload("commands", "live", "log_reading")

    def _new_request(self, line: bytes) -> "list[str] | None":
        # Its tag, which is empty if it was typed, and its text. Any other line is answered here.
        if line[:1] != b"#":
            words = line.decode() if all(32 <= byte < 127 for byte in line) else ""
            if words.split(" ")[0] in _TYPED.split(", "):
                return ["", words]
            reply = ("error [bad-request] type one of: %s\r\n" % _TYPED).encode()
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
        try:
            command = getattr(self, "do_" + verb, None)
            if not command:
                if not self._commands:
                    from .commands import Commands

                    self._commands = Commands(self)
                command, self._unused_ms = getattr(self._commands, "do_" + verb, None), 0
            if not command:
                raise refusal(
                    "outdated", "the firmware does not know that command; run `receptron flash`"
                )
            if self.control.is_short_of_stack and verb in _NEED_STACK.split(", "):
                raise Refused(
                    "the board's own program is too many calls deep to leave room for that"
                )
            result = command(*arguments)
            # Text is base64, which needs no escaping; json.dumps would take most of a replay.
            return 'ok "' + result + '"' if isinstance(result, str) else "ok " + json.dumps(result)
        except Refused as error:
            return "error [%s] %s" % (error.code, error.args[0])
        except MemoryError:
            self._unload()
            return "error [no-memory] " + NO_MEMORY
        except OSError as error:
            self._unload()
            return "error [not-saved] it could not be saved (%s); the flash may be full" % error
        except (ValueError, TypeError, IndexError):
            return "error [bad-request] `%s` was given the wrong arguments" % verb

    def _tidy_after(self, verb: str) -> None:
        if verb == "commit" or verb == "restart":
            self._drop_commands()
        if verb not in _KEEP_TOOLS.split(", "):
            self.control.free_memory()

    def teaching(self) -> "Teacher":
        if not self.teacher:
            from .teach import Teacher

            self.teacher = Teacher(self.control)
        return self.teacher

    def do_hello(self) -> "Any":
        # A new host, so whatever the last one left unfinished is of no use.
        self._unload()
        if self.teacher:
            self.teacher.has_host = False
        return {"protocol": PROTOCOL, "layout": LAYOUT, "checksum": self.control.checksum()}

    def do_status(self) -> "Any":
        facts = self.control.status()
        facts["lesson"] = self.teacher and self.teacher.subject()
        return facts
