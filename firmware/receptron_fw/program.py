# How the board refuses a request, or a program.

NO_MEMORY = "the config does not fit in the board's free memory"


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
