# How the board refuses a request, or a program.

NO_MEMORY = "the config does not fit in the board's free memory"
UNKNOWN_MICROPYTHON = "this MicroPython lays out its functions in a new way; upgrade receptron"


class Refused(Exception):
    # With the reason in words, and a code for programs. docs/protocol.md lists the codes.
    code = "refused"


def refusal(code: str, reason: str) -> Refused:
    error = Refused(reason)
    error.code = code
    return error


def check(holds: object) -> None:
    if not holds:
        raise refusal("damaged", "the program is damaged")
